#pragma once

#include "conformance/runs/summary.h"

namespace opsweep {

/// Counts the results of a user's model, and finds its smallest failing parts.
class ModelTally {
 public:
  /// Takes results in the plan's order, and passes over those of other cases.
  void add(const Result& result);
  /// Nothing if there were none.
  std::optional<ModelVerdicts> verdicts() const;

 private:
  ModelVerdicts verdicts_;
  std::vector<Suspect> failures_;
};

}  // namespace opsweep
