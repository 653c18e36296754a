#pragma once

// Types before execution. A shape function wants every size and parameter. Where those depend on
// the data it is given stand-ins, and its results are marked, so that nobody takes them for facts.

#include "core/ops/operator.h"

namespace opsweep {

/// What NodeView::data throws for an input that only execution gives.
class NotYetKnown : public InputError {
 public:
  using InputError::InputError;
};

/// Likely values of tensors that are not constants, by name.
using StandIns = std::map<std::string, Tensor, std::less<>>;

/// Gives the results of each node of a body their types.
using BodyTyper = std::function<void(Graph&)>;

/// A BodyTyper that computes nothing, and so knows only the values of Constant and Shape nodes.
void type_nodes(Graph& graph);

/// Like infer_outputs, for a node whose sizes or parameters may depend on data.
OutputTypes infer_before_execution(const NodeView& node, const StandIns& stand_ins = {},
                                   const BodyTyper& type_body = type_nodes);

/// The shape functions of the operators that have bodies.
Registry<OutputTypes (*)(const NodeView&, const BodyTyper&)>& body_shape_functions();

}  // namespace opsweep
