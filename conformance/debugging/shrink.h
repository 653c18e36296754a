#pragma once

#include "conformance/runs/sweep_options.h"

namespace opsweep {

struct Shrunk {
  CaseSpec spec;
  Result result;
  int64_t runs = 0;
};

/// Reduces a failing case's sizes, then its attributes, then its data, for as long as it fails on
/// the device for the same reason. No single step from the result does. A graph loses nodes first.
Shrunk shrink(const Target& target, const SweepOptions& options, const CaseSpec& spec,
              const Result& result);

}  // namespace opsweep
