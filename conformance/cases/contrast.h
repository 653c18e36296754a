#pragma once

// Uniform data give some operators results that are all alike: no two random floats are equal, and
// every long lane has the same maximum. These rework such data so that results differ.

#include "conformance/cases/draft.h"

namespace opsweep {

/// Whether the node compares two tensors of numbers.
bool is_comparison(const NodeView& node);

/// Gives about half the elements of a comparison's operands one value, so that each may be less
/// than, equal to or greater than its partner.
void plant_equals(const Draft& draft, Graph& graph, Random& random);

/// The range that a source's `contrast` data have, which its codes must cover.
Domain contrast_domain(const Source& source, const NodeView& subject);

/// Turns a source's uniform values into `contrast` data.
void add_contrast(const Source& source, const NodeView& subject, Tensor& values, Random& random);

}  // namespace opsweep
