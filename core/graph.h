#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/tensor.h"

namespace opsweep {

struct Graph;

/// The body of a control-flow node. It may read the values of the graphs around it.
struct Subgraph {
  std::shared_ptr<const Graph> graph;
};

using Attribute =
    std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>,
                 std::vector<std::string>, Tensor, Subgraph, TensorType>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  std::string name;
  /// An ONNX operator, or "domain.Name" for one outside the standard.
  std::string op;
  /// An empty name stands for an absent optional operand.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;

  /// The graphs among its attributes.
  std::vector<const Graph*> bodies() const;
  /// The values of the graphs around it that its bodies read, at any depth, each once.
  std::vector<std::string> captures() const;
  /// Every value that it uses: the inputs that are present, then the captures.
  std::vector<std::string> reads() const;
};

/// A named tensor, sequence or optional of a graph. A constant may lack its data where only shapes
/// matter, and any value may hold data while a graph is being evaluated.
struct Value {
  TensorType type;
  bool constant = false;
  std::optional<Tensor> data;
  /// What a sequence holds in place of `data`.
  std::shared_ptr<const std::vector<Tensor>> items;
  /// It is an optional, and is known to hold nothing.
  bool is_none = false;

  bool is_evaluated() const { return data.has_value() || items != nullptr || is_none; }
};

struct Graph {
  int opset = 0;
  /// Every node comes after those that produce its inputs.
  std::vector<Node> nodes;
  std::map<std::string, Value, std::less<>> values;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;

  const Value& value(std::string_view name) const;
  Value& value(std::string_view name);
  bool is_output(std::string_view name) const;
  /// Each of these two searches the graph, and a node that captures a value consumes it. A pass
  /// that asks about every node uses Links.
  const Node* producer(std::string_view name) const;
  std::vector<const Node*> consumers(std::string_view name) const;

  /// `stem`, with a number appended if a value already has that name.
  std::string unused_name(const std::string& stem) const;
  /// Returns the name that the constant was given.
  std::string add_constant(const std::string& stem, Tensor data);
  /// Gives the graph's inputs their data, in order. Throws InputError if a type differs.
  void bind_inputs(std::span<const Tensor> tensors);
  /// The data of the graph's outputs, once it has been evaluated.
  std::vector<Tensor> output_data() const;
};

}  // namespace opsweep
