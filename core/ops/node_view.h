#pragma once

#include <string>
#include <vector>

#include "core/error.h"
#include "core/graph.h"

namespace opsweep {

struct Operator;

/// A node together with its graph and its operator's declaration: operands by position, and
/// attributes with their defaults. A missing or mistyped one throws InputError.
class NodeView {
 public:
  NodeView(const Graph& graph, const Node& node);

  const Graph& graph() const { return *graph_; }
  const Node& node() const { return *node_; }
  const Operator& op() const { return *op_; }
  int opset() const { return graph_->opset; }

  size_t input_count() const { return node_->inputs.size(); }
  bool has_input(size_t i) const { return i < input_count() && !node_->inputs[i].empty(); }
  const Value& input_value(size_t i) const;
  const TensorType& input(size_t i) const { return input_value(i).type; }
  const Shape& shape(size_t i) const { return input(i).shape; }
  int64_t rank(size_t i) const { return std::ssize(shape(i)); }
  bool is_constant(size_t i) const { return input_value(i).constant; }
  /// An input that is neither a constant nor a parameter.
  bool is_feature_map(size_t i) const;
  bool has_data(size_t i) const { return has_input(i) && input_value(i).data.has_value(); }
  const Tensor& data(size_t i) const;
  /// The value of a one-element input, or `absent`.
  double scalar_or(size_t i, double absent) const;

  size_t output_count() const { return node_->outputs.size(); }
  bool has_output(size_t i) const { return i < output_count() && !node_->outputs[i].empty(); }
  const TensorType& output(size_t i = 0) const { return graph_->value(node_->outputs.at(i)).type; }

  /// Whether the node spells the attribute out.
  bool has(std::string_view name) const { return node_->attributes.contains(name); }
  /// The attribute or its default, if there is either.
  const Attribute* find(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  const std::vector<int64_t>& integers(std::string_view name) const;
  const std::vector<float>& reals(std::string_view name) const;
  const std::vector<std::string>& texts(std::string_view name) const;
  const Tensor& tensor(std::string_view name) const;
  const Graph& subgraph(std::string_view name) const;
  /// A list that is an attribute in early opsets and input `i` in later ones.
  std::optional<std::vector<int64_t>> list(std::string_view name, size_t i) const;

  /// An axis in [−rank, rank), as its non-negative twin.
  size_t normalised_axis(int64_t axis, int64_t rank) const;
  /// The attribute `axis` as a non-negative axis of the first input.
  size_t axis() const { return normalised_axis(integer("axis"), rank(0)); }

  /// Throws InputError, naming the node, unless the condition holds.
  template <class... Args>
  void require(bool condition, fmt::format_string<Args...> format, Args&&... args) const {
    if (!condition) {
      fail(format, fmt::make_format_args(args...));
    }
  }

 private:
  [[noreturn]] void fail(fmt::string_view format, fmt::format_args args) const;
  template <class T>
  const T& attribute(std::string_view name, std::string_view kind) const;

  const Graph* graph_;
  const Node* node_;
  const Operator* op_;
};

}  // namespace opsweep
