#pragma once

#include "conformance/runs/summary.h"

namespace opsweep {

/// A parameter of a result as text; empty if it has none of that name.
std::string parameter_text(const CaseLabel& label, std::string_view name);

/// Counts the results of generated graphs by pattern, pair and shape.
class GraphTally {
 public:
  /// Passes over any other result.
  void add(const Result& result);
  /// Nothing if there were none.
  std::optional<GraphCoverage> coverage() const;

 private:
  using ByName = std::map<std::string, VerdictCounts>;

  /// By pattern, then by the kind of near miss, which is empty for the pattern itself.
  std::map<std::string, ByName> patterns_;
  std::map<std::string, ByName> pairs_;
  ByName shapes_;
  VerdictCounts random_;
};

}  // namespace opsweep
