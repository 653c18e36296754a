#pragma once

#include "conformance/verdicts/compare.h"

namespace opsweep {

/// Whether `errors` scattered errors would all fall in this share of the output less than one time
/// in fifty, even with `tries` regions of its kind to choose from.
bool is_no_accident(double share, int64_t errors, int64_t tries);

/// Where the wrong elements lie, such as "only the border" or "only channels from 32 up".
std::vector<std::string> describe_places(const Shape& shape, const std::vector<bool>& wrong,
                                         bool channels_last = false);

/// What the wrong values have in common, such as "always one step high" or "only ties". `unrounded`
/// holds the float reference's values, if the output is quantised and they are known.
std::vector<std::string> describe_values(const Tensor& expected, const Tensor& actual,
                                         const std::vector<bool>& wrong,
                                         const std::optional<Tensor>& unrounded = {});

/// Both for a case's mismatch, joined by semicolons.
std::string describe_pattern(const Case& test, const ComparisonResult& compared,
                             const std::vector<Tensor>& actual);

}  // namespace opsweep
