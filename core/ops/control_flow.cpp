#include <algorithm>

#include "core/ops/constants.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// The types of a body's outputs, given those of its inputs.
OutputTypes infer_body(const NodeView& node, std::string_view name, const OutputTypes& inputs) {
  Graph body = node.subgraph(name);
  node.require(body.inputs.size() == inputs.size(), "{} must take {} inputs, not {}", name,
               inputs.size(), body.inputs.size());
  body.opset = node.opset();
  for (const std::string& captured : node.node().captures()) {
    body.values.emplace(captured, node.graph().value(captured));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    body.values[body.inputs[i]] = {inputs[i]};
  }
  for (const Node& inner : body.nodes) {
    define_outputs(body, inner);
    if (inner.op == "Constant" && !inner.outputs[0].empty() &&
        !inner.attributes.contains("sparse_value")) {
      body.value(inner.outputs[0]).data = constant_value({body, inner});
    }
  }
  OutputTypes outputs;
  for (const std::string& output : body.outputs) {
    outputs.push_back(body.value(output).type);
  }
  return outputs;
}

OutputTypes infer_if(const NodeView& node) {
  node.require(node.input(0).elements() == 1, "the condition must be one value");
  if (node.has_data(0) && node.is_constant(0)) {
    return infer_body(node, node.data(0).integer(0) != 0 ? "then_branch" : "else_branch", {});
  }
  OutputTypes types = infer_body(node, "then_branch", {});
  node.require(types == infer_body(node, "else_branch", {}),
               "its branches give different types or shapes, so those are not known before "
               "execution");
  return types;
}

OutputTypes infer_loop(const NodeView& node) {
  OutputTypes inputs{{DType::int64}, {DType::boolean}};
  for (size_t i = 2; i < node.input_count(); ++i) {
    inputs.push_back(node.input(i));
  }
  OutputTypes types = infer_body(node, "body", inputs);
  node.require(types.size() >= inputs.size() - 1, "body must give a condition and {} values",
               inputs.size() - 2);
  types.erase(types.begin());
  for (size_t i = inputs.size() - 2; i < types.size(); ++i) {
    node.require(node.has_data(0) && node.input(0).elements() == 1,
                 "the trip count of a loop with scan outputs must be known before execution");
    types[i].shape.insert(types[i].shape.begin(), std::max<int64_t>(node.data(0).integer(0), 0));
  }
  return types;
}

int64_t listed_axis(const NodeView& node, std::string_view name, size_t i) {
  node.require(!node.has(name) || i < node.integers(name).size(), "{} is too short", name);
  return node.has(name) ? node.integers(name)[i] : 0;
}

OutputTypes scan_outputs(const NodeView& node, OutputTypes inputs) {
  const int64_t scanned = node.integer("num_scan_inputs");
  node.require(1 <= scanned && scanned <= std::ssize(inputs), "cannot scan {} of {} inputs",
               scanned, inputs.size());
  const size_t states = inputs.size() - scanned;
  int64_t steps = 0;
  for (size_t i = states; i < inputs.size(); ++i) {
    Shape& shape = inputs[i].shape;
    const size_t axis =
        node.normalised_axis(listed_axis(node, "scan_input_axes", i - states), std::ssize(shape));
    steps = shape[axis];
    shape.erase(shape.begin() + axis);
  }
  OutputTypes types = infer_body(node, "body", inputs);
  for (size_t i = states; i < types.size(); ++i) {
    Shape& shape = types[i].shape;
    const size_t axis = node.normalised_axis(listed_axis(node, "scan_output_axes", i - states),
                                             std::ssize(shape) + 1);
    shape.insert(shape.begin() + axis, steps);
  }
  return types;
}

/// At opset 8 the first input holds sequence lengths, and every other tensor has a batch axis.
OutputTypes infer_scan(const NodeView& node) {
  const bool batched = node.opset() < 9;
  OutputTypes inputs;
  for (size_t i = batched ? 1 : 0; i < node.input_count(); ++i) {
    Shape& shape = inputs.emplace_back(node.input(i)).shape;
    if (batched) {
      node.require(!shape.empty(), "input {} has no batch axis", i);
      shape.erase(shape.begin());
    }
  }
  OutputTypes types = scan_outputs(node, inputs);
  for (size_t i = 0; batched && i < types.size(); ++i) {
    types[i].shape.insert(types[i].shape.begin(), node.shape(1)[0]);
  }
  return types;
}

const std::vector<TypesSince> carried_types{{types::classic}, {types::bfloat, 16}};

const bool registered = operators().add({
    {"If",
     {.family = "if",
      .versions = {1, 11, 13, 16, 19, 21, 23, 24, 25},
      .operands = {typed_parameter("condition", types::boolean)},
      .attributes = {{"then_branch"}, {"else_branch"}},
      .types = carried_types,
      .infer = infer_if,
      .declared_only = true}},
    {"Loop",
     {.family = "loop",
      .versions = {1, 11, 13, 16, 19, 21, 23, 24, 25},
      .operands = {typed_parameter("trip_count", {DType::int64}, Arity::optional),
                   typed_parameter("condition", types::boolean, Arity::optional),
                   {.name = "carried", .arity = Arity::variadic, .own_types = types::all}},
      .attributes = {{"body"}},
      .types = carried_types,
      .infer = infer_loop,
      .data_dependent_shape = true,
      .declared_only = true}},
    {"Scan",
     {.family = "scan",
      .versions = {8, 9, 11, 16, 19, 21, 23, 24, 25},
      .operands = {{.name = "input", .arity = Arity::optional, .own_types = types::all},
                   {.name = "more", .arity = Arity::variadic, .own_types = types::all}},
      .attributes = {{"body"},
                     {"num_scan_inputs"},
                     {.name = "directions", .until = 8},
                     {.name = "scan_input_axes", .since = 9},
                     {.name = "scan_input_directions", .since = 9},
                     {.name = "scan_output_axes", .since = 9},
                     {.name = "scan_output_directions", .since = 9}},
      .types = carried_types,
      .infer = infer_scan,
      .declared_only = true}},
});

}  // namespace
}  // namespace opsweep
