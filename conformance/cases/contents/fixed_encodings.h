#pragma once

// How cases obey a target's [encodings].

#include "conformance/cases/draft.h"

namespace opsweep {

/// The profile's usual kind, for a tensor of which its builder says nothing.
Encoding usual_encoding(const Target& target, DType dtype, bool is_weights);

/// The entry of a quantised tensor of the node, which is made as the usual one if there is none.
Encoding& encoding_entry(const Target& target, const NodeView& node, const std::string& tensor,
                         Encodings& encodings);

/// Records what these demand of a node's tensors, and gives its constants the types that they fix.
void fix_encodings(const Target& target, std::span<const FixedEncoding> demands, Graph& graph,
                   const Node& node, Encodings& encodings);
/// The same for every node, by the target's demands and then those of the node's row.
void fix_encodings(const Target& target, Graph& graph, Encodings& encodings);

/// The quantisation that was chosen for a tensor, with the scale and zero point that are fixed.
Quantisation obeying(const Encoding& encoding, Quantisation chosen, DType codes);

}  // namespace opsweep
