#pragma once

#include <optional>
#include <string>
#include <vector>

namespace opsweep {

/// What a case does with the sizes that its knobs give.
enum class Sizing {
  fixed,
  /// The model declares some as symbols, and each inference gives them other values.
  open,
  /// One of them is 0.
  empty,
};

/// How a case uses its model, where that is not once and at the sizes of its knobs.
struct Usage {
  /// Of one loaded model, each on other inputs. From three up, the last repeats the first. They
  /// are no part of a case's id or digest, which speak of the first alone.
  int inferences = 1;
  Sizing sizing = Sizing::fixed;
  /// The knobs that are open or empty.
  std::vector<std::string> knobs;

  /// Whether this inference, counting from 0, has the inputs of the first again.
  bool returns_to_first(int inference) const {
    return inference > 1 && inference == inferences - 1;
  }

  /// The sizing as a parameter of the case: {"open_sizes", "batch+height"}. Nothing if it is fixed.
  std::optional<std::pair<std::string, std::string>> parameter() const;
  /// The inverse. Nothing for a parameter of another name.
  static std::optional<Usage> of_parameter(std::string_view name, const std::string& text);
  static Usage of(Sizing sizing, std::vector<std::string> knobs);
};

/// "open_sizes" or "empty_sizes", which name a parameter and a novelty alike. Empty for `fixed`.
std::string_view name_of(Sizing sizing);

}  // namespace opsweep
