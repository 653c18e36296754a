#pragma once

// What the ONNX reader and writer share with the code for users' own operators.

#include <onnx/onnx_pb.h>

#include "core/formats/onnx_reader.h"
#include "core/ops/own_operator.h"

namespace opsweep {

/// Only its constants have types.
Graph read_onnx_graph(const onnx::GraphProto& proto);

void write_onnx_node(const Node& node, onnx::NodeProto& proto);

/// Makes each call of one of these operators name its key, so that it stays one node.
void adopt_own_operators(const OwnOperators& own, onnx::ModelProto& model);

/// Gives a model the function of a node of a user's own operator, so that any runtime can run it.
void add_definition(const NodeView& node, onnx::ModelProto& model);

}  // namespace opsweep
