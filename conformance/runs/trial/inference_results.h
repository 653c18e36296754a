#pragma once

#include "conformance/runs/judging.h"

namespace opsweep {

/// Judges each inference that has an outcome. The result is that of the first with wrong values,
/// or else of the first that failed, or else of the first.
Result judge_inferences(const Judge& judge, const CaseSpec& spec, std::span<const Case> inferences,
                        std::span<const Outcome> outcomes);

/// Makes a failing result say which inference it is of, counting from 0. `detail` may be empty.
void name_inference(const CaseSpec& spec, int inference, const std::string& detail, Result& result);

}  // namespace opsweep
