#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Assembles the nodes that a composite stands for, at the opset of its graph. They read the
/// composite's inputs by name.
class Parts {
 public:
  explicit Parts(const NodeView& whole);

  /// The name of one of the composite's inputs; empty if it is absent.
  std::string input(size_t i) const;
  const TensorType& type(const std::string& name) const { return graph_.value(name).type; }
  const Shape& shape(const std::string& name) const { return type(name).shape; }

  std::string constant(Tensor values);
  /// A one-dimensional int64 constant.
  std::string list(const std::vector<int64_t>& values) { return constant(Tensor::of_list(values)); }
  /// An unquantised constant of rank 0, of the real type of the composite's first input.
  std::string scalar(double value);

  /// Adds a node and returns the name of its output.
  std::string add(const std::string& op, std::vector<std::string> inputs,
                  Attributes attributes = {});
  std::vector<std::string> add(const std::string& op, std::vector<std::string> inputs,
                               Attributes attributes, size_t outputs);
  /// Adds a node with a list that is an attribute in early opsets and its next input in later ones.
  std::string add_with_list(const std::string& op, const std::string& input,
                            const std::string& name, const std::vector<int64_t>& values,
                            Attributes attributes = {});
  /// A constant is reshaped in place of a node, so that weights keep their scales.
  std::string reshape(const std::string& name, const Shape& shape);
  std::string transpose(const std::string& name, const std::vector<int64_t>& order);

  /// An unquantised constant like `scalar`'s. `values` is called only if every source has its data.
  std::string derived(Shape shape, const std::vector<std::string>& sources,
                      const std::function<std::vector<double>()>& values);
  /// In a quantised composite, gives an intermediate symmetric codes that reach `largest`.
  std::string held_in(const std::string& name, DType codes, double largest);

  /// For what the functions above cannot build, such as an intermediate with its own scale.
  Graph& graph() { return graph_; }

 private:
  std::string fresh_name();
  void give_codes(const Node& node);

  const NodeView& whole_;
  Graph graph_;
  int names_ = 0;
};

/// Builds a composite's parts, and returns the names of its results in order.
using Expansion = std::function<std::vector<std::string>(const NodeView&, Parts&)>;

Registry<Expansion>& expansions();

bool is_composite(const NodeView& node);

/// The node as a graph of its parts, with the node's own inputs, outputs and data.
///
/// In a quantised composite, a part that moves or selects values keeps its input's codes, and one
/// that computes takes the output's if only such parts and clamps follow it. Others stay real.
Graph parts_of(const NodeView& node);

/// A shape function for a composite whose parts check it well enough.
OutputTypes infer_from_parts(const NodeView& node);

/// Runs `evaluate` on each part in turn, and gives the node's outputs their data.
void evaluate_parts(Graph& graph, const Node& node,
                    const std::function<void(Graph&, const Node&)>& evaluate);

/// Replaces the chosen composites of a typed graph with their parts, to any depth. The parts of the
/// node "conv1" are named "conv1/0", "conv1/1" and so on.
Graph expand_composites(Graph graph, const std::function<bool(const NodeView&)>& chosen);

}  // namespace opsweep
