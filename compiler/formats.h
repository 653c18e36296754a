#pragma once

#include <functional>
#include <set>
#include <string>

#include "core/ops/node_view.h"

namespace opsweep {

using TensorNames = std::set<std::string, std::less<>>;

/// How a node holds what the model has as float32: as another float type, or as codes.
struct Format {
  DType values = DType::float32;
  /// For constant weights, if they differ from the values.
  std::optional<DType> weights;
  /// It takes no 16-bit codes. It reads a narrow copy of a tensor that has them, and gives none.
  bool is_narrow = false;

  bool is_coded() const { return !is_float(values); }
};

struct FormattedGraph {
  Graph graph;
  /// The tensors whose type changed. Their scales are 1, and constants among them still hold their
  /// float32 data, until quantise_graph settles both.
  TensorNames unsettled;
  /// The nodes that were added to convert a tensor for its readers. Each is an Identity.
  TensorNames conversions;
};

/// Gives each node's operands and results the node's format. Tensors that are quantised already
/// stay as they are. Codes of the tensors named in `wide` have 16 bits.
FormattedGraph apply_formats(const Graph& graph,
                             const std::function<Format(const Node&)>& format_of,
                             const TensorNames& wide);

/// Adds the tensors that share their codes with one of those named.
TensorNames with_tied_tensors(const Graph& graph, TensorNames names);

/// Turns a conversion between codes into a Reshape, which every accelerator's driver lowers.
void convert_by_reshaping(Graph& graph, Node& conversion);

/// Relu and Clip, which hardware applies as the last step of the node before.
inline bool is_clamp(const Node& node) { return node.op == "Relu" || node.op == "Clip"; }

}  // namespace opsweep
