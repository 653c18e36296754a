#pragma once

// A comparison that would also accept a grossly wrong output is no evidence. These compare, and
// then try the same comparison on spoiled copies of the expected outputs.

#include "conformance/verdicts/compare.h"

namespace opsweep {

/// So few results often survive a spoiling by chance, whatever the kind of data.
constexpr int64_t few_results = 8;

/// As compare_exactly and compare_within, with the blind spots that they have under that leeway.
ComparisonResult check_exactly(std::vector<Tensor> expected, const std::vector<Tensor>& actual,
                               const Leeway& leeway = {});
ComparisonResult check_within(const std::vector<Envelope>& envelopes,
                              const std::vector<Tensor>& actual, const Leeway& leeway = {});

/// The blind spot that makes a case weak, if any. A spoiling is excused if it leaves the output as
/// it is on all other data too, as zeroing does to a result that is zero by definition.
std::optional<BlindSpot> find_weakness(const Target& target, const CaseSpec& spec, const Case& test,
                                       std::vector<BlindSpot> blind_spots);

}  // namespace opsweep
