#pragma once

// Finds short conditions that failures meet and passes do not. A condition is worth the bits that
// it saves in saying which cases fail, less the bits that it takes to state, so one that fits by
// chance is worth nothing.

#include "conformance/runs/causes/evidence.h"

namespace opsweep::causes {

/// Failures of one operator, and its cases that are free of their fault.
struct Contrast {
  const OperatorCases* cases;
  CaseSet failing;
  CaseSet free;
};

/// Some data hides any fault, so a true condition too is met by a few passes.
constexpr double clean_precision = 0.9;

/// How a condition divides some contrasts.
struct Fit {
  int64_t failing = 0;
  int64_t free = 0;
  double bits_saved = 0;

  double precision() const;
  /// Nearly every case that meets the condition fails.
  bool is_clean() const;
};

Fit fit_of(const Condition& condition, const std::vector<Contrast>& contrasts);

/// The best condition of up to three tests, if any is worth something. A device decides what it
/// takes, and where, without looking at the data, and the same way each time.
std::optional<Condition> learn_condition(const Vocabulary& vocabulary, const Symptom& symptom,
                                         const std::vector<Contrast>& contrasts);

}  // namespace opsweep::causes
