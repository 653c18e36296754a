#pragma once

#include "conformance/cases/case.h"
#include "conformance/verdicts/compare.h"
#include "conformance/verdicts/verdict.h"
#include "core/cycles.h"
#include "core/json.h"

namespace opsweep {

/// What happened to one case.
struct Result {
  std::string digest;
  Decision decision{Verdict::skipped};
  std::optional<Placement> placed;
  std::optional<Comparison> comparison;
  std::optional<Cycles> cycles;
  /// From the device or the comparison.
  std::string message;
  std::optional<Mismatch> mismatch;
  /// The folder, inside the run's, that holds a failing case's tensors.
  std::string tensors;
};

/// id, op, params, rule, dtype, documented and everyday.
Json describe_case(const Target& target, const CaseSpec& spec);

/// A line of results.jsonl, without its line break.
std::string result_line(const Target& target, const CaseSpec& spec, const Result& result);

}  // namespace opsweep
