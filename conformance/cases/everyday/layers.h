#pragma once

#include "core/ops/node_view.h"

namespace opsweep {

/// One node of a real network, at its real size. Only its parameters hold data.
struct Layer {
  Graph graph;
  /// How many of the harvested networks have one like it.
  int64_t networks = 0;

  NodeView view() const { return {graph, graph.nodes.at(0)}; }
};

/// An ONNX operator's layers in layers.jsonl, which `make layers` harvests.
const std::vector<Layer>& harvested_layers(const std::string& op);

/// Infers the outputs of a graph's only node. Throws InputError if the node is invalid.
Layer finished_layer(Graph graph, size_t outputs, int64_t networks);

}  // namespace opsweep
