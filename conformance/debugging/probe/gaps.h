#pragma once

#include <map>
#include <string>
#include <vector>

namespace opsweep {

/// Cases of an operator that a backend lacks: those of some types in which a feature has some
/// values.
struct Gap {
  /// Empty for every type.
  std::vector<std::string> types;
  /// Empty for every case of those types. Otherwise "opset", or one like "output.type".
  std::string feature;
  /// As a rule writes them, so words are in quotes.
  std::vector<std::string> values;

  bool is_whole_operator() const { return types.empty() && feature.empty(); }
  /// "int32 with opset 6, 7"
  std::string text() const;
  /// The rule that leaves these cases out, and its guard, if it needs one.
  std::string holds() const;
  std::string when() const;
};

/// Whether a backend has each type, by the value of one more feature. What was not tried is absent.
using SupportGrid = std::map<std::string, std::map<std::string, bool>>;

/// Few gaps that leave out all that the grid lacks and nothing that it has. With `has_whole_types`,
/// a type that it has for no value is missing altogether.
std::vector<Gap> gaps_in(const SupportGrid& grid, const std::string& feature, bool has_whole_types);

}  // namespace opsweep
