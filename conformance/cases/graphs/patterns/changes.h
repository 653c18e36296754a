#pragma once

// The changes that make near misses, as NearMiss::apply describes them. One that concerns a node is
// made at the node's first result. The caller works the types out again.

#include "conformance/targets/patterns/pattern_graph.h"

namespace opsweep::changes {

using Change = bool(const Target&, PatternGraph&, const std::string& value);

// Who reads a value, and where it comes from.
Change add_second_reader;
Change make_output;
Change feed_constant;
Change fix_input;
/// The last of a value's several readers gets an input of its own.
Change read_elsewhere;
/// A twin of a constant's reader applies it to another input.
Change share_constant;
Change swap_operands;

// The values and shapes of constants.
/// Of a written constant, or of a node's real attributes.
Change nudge;
Change negate;
/// A scalar becomes a vector whose first element alone is as it was.
Change make_uneven;
Change raise_rank;
Change broadcast_elsewhere;

// Attributes.
Change use_next_axis;
Change use_previous_axis;
Change swap_last_of_perm;
Change invert_perm;
Change add_groups;
Change pad_unevenly;
Change pad_automatically;
Change add_strides;
Change add_dilations;
Change drop_bias;

/// The node whose first result this is, if any.
Node* node_giving(Graph& graph, const std::string& value);

}  // namespace opsweep::changes
