#pragma once

#include "conformance/cases/slabs.h"
#include "conformance/verdicts/compare.h"

namespace opsweep {

/// Holds a case's outputs to the float reference's envelopes. A case with a tensor above
/// `most_elements` is compared slab by slab, describes the first wrong one, and gives no
/// expected tensors.
ComparisonResult compare_with_float(const Case& test, const std::vector<Tensor>& actual,
                                    const Arithmetic& arithmetic,
                                    int64_t most_elements = slab_elements,
                                    const Leeway& leeway = {});

}  // namespace opsweep
