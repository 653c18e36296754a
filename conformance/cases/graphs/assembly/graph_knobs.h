#pragma once

// The knobs that the assembled graphs have in common.

#include "conformance/cases/graphs/graph_spec.h"

namespace opsweep {

/// The first input's shape where `input` gives no other. It suits either layout of an image, and
/// its sizes differ so that axes that were mixed up show.
inline const Shape usual_graph_input{1, 8, 6, 12};

/// Sets the knob `input`, as in "1x8x6x12".
void set_input_shape(GraphKnobs& knobs, const Shape& shape);
/// Throws InputError unless it is a list of positive sizes.
Shape input_shape_of(const GraphSpec& graph);

/// Sets the knob `opset`, unless it is the usual one.
void set_opset(GraphKnobs& knobs, int opset, const std::vector<int>& opsets);
int opset_of(const Target& target, const GraphSpec& graph);

}  // namespace opsweep
