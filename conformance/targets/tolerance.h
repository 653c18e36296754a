#pragma once

#include <optional>
#include <string>
#include <vector>

namespace opsweep {

/// One table of a user's [tolerance]: the errors that are acceptable in an operator and a type.
struct ToleranceTable {
  /// The word that stands for all graph cases, in the place of an operator.
  static constexpr const char* graphs = "graphs";

  /// A row's name or key, and a case's type. Either is empty for any.
  std::string op;
  std::string type;
  std::optional<double> steps;
  std::optional<double> ulps;
  std::optional<double> absolute;
  std::optional<double> relative;

  /// "2 steps", "4 ULPs or absolute 0.001 + relative 0.01"
  std::string amounts() const;
};

/// In the order of operator, then type.
using ToleranceTables = std::vector<ToleranceTable>;

/// "1 step; Conv int16: 2 steps". Empty if there is no table.
std::string spell(const ToleranceTables& tolerance);

}  // namespace opsweep
