#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/registry.h"

namespace opsweep {

enum ExitStatus { nothing_failed = 0, something_failed = 1, bad_input = 2, could_not_finish = 3 };

/// One argument of a command. They are data, so that only main.cpp compiles CLI11.
struct Argument {
  enum class Takes { nothing, one, many, list };

  /// "--target", or a name without dashes for a positional one.
  std::string name;
  std::string help;
  /// `many` may be repeated; `list` may also be separated by commas.
  Takes takes = Takes::one;
  bool required = false;
};

using Arguments = std::vector<Argument>;

Arguments operator+(Arguments arguments, const Arguments& more);

/// What the user gave, by argument name.
struct Given {
  std::map<std::string, std::vector<std::string>> values;

  bool has(const std::string& name) const { return values.contains(name); }
  std::vector<std::string> all(const std::string& name) const;
  std::string text(const std::string& name, const std::string& absent = {}) const;
  /// These throw InputError for a value that is not such a number.
  std::optional<int64_t> integer(const std::string& name, int64_t least, int64_t most) const;
  std::optional<double> positive_number(const std::string& name) const;
  std::optional<double> number_from_zero(const std::string& name) const;
  std::vector<double> numbers(const std::string& name) const;
};

struct Command {
  std::string help;
  Arguments arguments;
  std::function<ExitStatus(const Given&)> run;
};

/// A name with a space is a subcommand of its first word.
Registry<Command>& commands();

}  // namespace opsweep
