#include "conformance/targets/patterns/spelling.h"

#include <algorithm>

#include "core/ops/operator.h"

namespace opsweep {
namespace {

using IntegerList = std::vector<int64_t>;

constexpr int first_opset_with_negative_axes = 11;

/// The attribute that an operand once was, or that it may be written as.
std::string attribute_for(const Operand& operand) {
  static const std::map<std::string, std::string> renamed{
      {"axes_input", "axes"}, {"axis_input", "axis"}, {"constant_value", "value"}};
  return renamed.contains(operand.name) ? renamed.at(operand.name) : operand.name;
}

/// `real` is the type of the node's data, which a bound or a fill value shares.
Tensor tensor_of(const Attribute& attribute, const Operand& operand, DType real) {
  if (const auto* tensor = std::get_if<Tensor>(&attribute)) {
    return *tensor;
  }
  if (const auto* list = std::get_if<IntegerList>(&attribute)) {
    return Tensor::of_list(*list);
  }
  if (const auto* list = std::get_if<std::vector<float>>(&attribute)) {
    return Tensor::of_reals(DType::float32, {std::ssize(*list)}, {list->begin(), list->end()});
  }
  if (const auto* number = std::get_if<float>(&attribute)) {
    return Tensor::of_reals(real, {}, {*number});
  }
  if (const auto* number = std::get_if<int64_t>(&attribute)) {
    const bool is_index = operand.own_types && !operand.own_types->contains(DType::float32);
    return Tensor::of_integers(is_index ? DType::int64 : real, {}, {*number});
  }
  throw InputError("'{}' must be a number, a list of numbers or a tensor", attribute_for(operand));
}

Attribute attribute_of(const Tensor& tensor) {
  if (is_float(tensor.dtype()) && tensor.size() == 1) {
    return static_cast<float>(tensor.real(0));
  }
  return tensor.integers();
}

void move_to_input(Graph& graph, Node& node, size_t i, const Operand& operand) {
  const std::string name = attribute_for(operand);
  const NodeView view(graph, node);
  if (view.has_input(i)) {
    throw InputError("'{}' is given both as an attribute and as an input", name);
  }
  const DType real = view.has_input(0) ? view.input(0).dtype : DType::float32;
  node.inputs.resize(std::max(node.inputs.size(), i + 1));
  node.inputs[i] = graph.add_constant(fmt::format("{}_{}", node.outputs.at(0), name),
                                      tensor_of(node.attributes.at(name), operand, real));
  node.attributes.erase(name);
}

void place_parameters(Graph& graph, Node& node) {
  const Operator& op = find_operator(node.op);
  for (size_t i = 0; i < op.operands.size(); ++i) {
    const Operand& operand = op.operands[i];
    const std::string name = attribute_for(operand);
    const bool is_attribute = op.attribute(name, graph.opset) != nullptr;
    const NodeView view(graph, node);
    if (operand.kind != OperandKind::parameter) {
      continue;
    }
    if (!is_attribute && view.has(name) && operand.since <= graph.opset) {
      move_to_input(graph, node, i, operand);
    } else if (is_attribute && view.has_data(i) && view.is_constant(i)) {
      node.attributes[name] = attribute_of(view.data(i));
      node.inputs[i].clear();
    }
  }
}

/// ONNX's text tells `alpha = 1` from `alpha = 1.0`, and a knob's author should not have to.
void make_reals(Node& node, int opset) {
  for (auto& [name, value] : node.attributes) {
    const AttributeSpec* spec = find_operator(node.op).attribute(name, opset);
    const auto* whole = std::get_if<int64_t>(&value);
    if (whole != nullptr && spec != nullptr && spec->initial &&
        std::holds_alternative<float>(*spec->initial)) {
      value = static_cast<float>(*whole);
    }
  }
}

void count_axes_from_the_front(const Graph& graph, Node& node) {
  const NodeView view(graph, node);
  for (const char* name : {"axis", "axes"}) {
    if (!view.has(name) || !view.has_input(0)) {
      continue;
    }
    Attribute& value = node.attributes.at(name);
    if (auto* axis = std::get_if<int64_t>(&value); axis != nullptr && *axis < 0) {
      *axis += view.rank(0);
    } else if (auto* axes = std::get_if<IntegerList>(&value)) {
      const int64_t rank = view.rank(0) + (node.op == "Unsqueeze" ? std::ssize(*axes) : 0);
      std::ranges::transform(*axes, axes->begin(), [&](int64_t a) { return a < 0 ? a + rank : a; });
    }
  }
}

/// Opset 10 has the scales second. Opsets 11 and 12 want every input before the last, even if
/// empty.
void spell_resize(Graph& graph, Node& node) {
  if (graph.opset == 10 && node.attributes.contains("scales")) {
    move_to_input(graph, node, 1, find_operator(node.op).operand(2));
  }
  for (size_t i = 1; graph.opset < 13 && i < node.inputs.size(); ++i) {
    if (node.inputs[i].empty()) {
      node.inputs[i] = graph.add_constant("nothing", Tensor({DType::float32, {0}}));
    }
  }
}

}  // namespace

void spell_for_opset(Graph& graph, Node& node) {
  if (const int first = find_operator(node.op).versions.front(); graph.opset < first) {
    throw InputError("{} needs opset {}", public_name(node.op), first);
  }
  place_parameters(graph, node);
  while (!node.inputs.empty() && node.inputs.back().empty()) {
    node.inputs.pop_back();
  }
  make_reals(node, graph.opset);
  if (graph.opset < first_opset_with_negative_axes) {
    count_axes_from_the_front(graph, node);
  }
  if (node.op == "Resize") {
    spell_resize(graph, node);
  }
  if (node.op == "Split" && graph.opset >= 18 && node.inputs.size() == 1) {
    node.attributes.emplace("num_outputs", std::ssize(node.outputs));
  }
}

}  // namespace opsweep
