#include "core/ops/control_flow.h"

#include <algorithm>

#include "core/ops/constants.h"
#include "core/ops/operands.h"
#include "core/ops/typing.h"
#include "core/values.h"

namespace opsweep {
namespace {

/// The types of a body's outputs, given those of its inputs.
OutputTypes infer_body(const NodeView& node, std::string_view name, const OutputTypes& inputs,
                       size_t least_outputs, const BodyTyper& type_body) {
  Graph body = body_of(node, name, inputs.size(), least_outputs);
  for (const std::string& captured : node.node().captures()) {
    if (Value& value = body.value(captured); value.type.quantisation) {
      value = {unquantised_type(value.type)};
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    body.values[body.inputs[i]] = {unquantised_type(inputs[i])};
  }
  type_body(body);
  OutputTypes outputs;
  for (const std::string& output : body.outputs) {
    outputs.push_back(body.value(output).type);
  }
  return outputs;
}

OutputTypes infer_if(const NodeView& node, const BodyTyper& type_body) {
  node.require(!node.input(0).is_exact() || node.input(0).elements() == 1,
               "the condition must be one value");
  const auto infer_branch = [&](bool taken) {
    return infer_body(node, taken ? "then_branch" : "else_branch", {}, 1, type_body);
  };
  if (node.has_data(0) && node.is_constant(0)) {
    return infer_branch(node.data(0).integer(0) != 0);
  }
  // A branch for other sizes than these need not fit them. Execution tells if it is taken.
  OutputTypes types;
  OutputTypes others;
  try {
    types = infer_branch(true);
  } catch (const InputError&) {
    return infer_branch(false);
  }
  try {
    others = infer_branch(false);
  } catch (const InputError&) {
    return types;
  }
  node.require(std::ranges::equal(types, others, are_of_one_kind),
               "its branches must give as many values, of the same types");
  std::ranges::transform(types, others, types.begin(), covering_type);
  return types;
}

/// Whether the body's condition is the one that it was given, or a constant true.
bool never_stops_early(const NodeView& loop) {
  Graph body = loop.subgraph("body");
  body.opset = loop.opset();
  std::string name = body.outputs.at(0);
  const Node* source = body.producer(name);
  while (source != nullptr && source->op == "Identity") {
    name = source->inputs.at(0);
    source = body.producer(name);
  }
  std::optional<Tensor> constant;
  if (source != nullptr && source->op == "Constant") {
    constant = constant_value({body, *source});
  } else if (source == nullptr && name != body.inputs.at(1)) {
    const Value& value = (body.values.contains(name) ? body : loop.graph()).value(name);
    constant = value.constant ? value.data : std::nullopt;
  }
  return name == body.inputs.at(1) ||
         (constant && control_value(loop, *constant, "condition") != 0);
}

/// A Loop's number of trips, if that is known before execution.
std::optional<int64_t> known_trips(const NodeView& loop) {
  const auto known = [&](size_t i, std::string_view what) {
    return loop.has_data(i) && loop.is_constant(i)
               ? std::optional(control_value(loop, loop.data(i), what))
               : std::nullopt;
  };
  const std::optional<int64_t> count = known(0, "trip count");
  const std::optional<int64_t> starts = known(1, "condition");
  if (starts == 0 || count.value_or(1) <= 0) {
    return 0;
  }
  return !loop.has_input(1) || (starts && never_stops_early(loop)) ? count : std::nullopt;
}

/// Widens `carried` to cover what a trip makes of it. False if it covered that already.
bool widen_carried(const NodeView& loop, TensorType& carried, const TensorType& next) {
  loop.require(are_of_one_kind(carried, next), "its body turns {} into {}", to_string(carried),
               to_string(next));
  const TensorType both = covering_type(carried, next);
  if (both.sizes == carried.sizes && both.is_optional == carried.is_optional) {
    return false;
  }
  carried = both;
  return true;
}

OutputTypes infer_loop(const NodeView& node, const BodyTyper& type_body) {
  const size_t carried = carried_count(node);
  OutputTypes inputs{{DType::int64}, {DType::boolean}};
  for (size_t i = 0; i < carried; ++i) {
    inputs.push_back(unquantised_type(node.input(2 + i)));
  }
  OutputTypes types;
  for (bool widened = true; widened;) {
    types = infer_body(node, "body", inputs, 1 + carried, type_body);
    types.erase(types.begin());
    widened = false;
    for (size_t i = 0; i < carried; ++i) {
      widened = widen_carried(node, inputs[2 + i], types[i]) || widened;
    }
  }
  for (size_t i = 0; i < carried; ++i) {
    const bool is_optional = types[i].is_optional;
    types[i] = inputs[2 + i];
    types[i].is_optional = is_optional;
  }
  const std::optional<int64_t> trips = types.size() > carried ? known_trips(node) : std::nullopt;
  for (size_t i = carried; i < types.size(); ++i) {
    node.require(types[i].is_tensor(), "scan output {} must be a tensor", i - carried);
    types[i].shape.insert(types[i].shape.begin(), trips.value_or(1));
    types[i].sizes = std::max(types[i].sizes, trips ? Sizes::exact : Sizes::open);
  }
  return types;
}

int64_t listed_for_scan(const NodeView& node, std::string_view name, size_t i) {
  node.require(!node.has(name) || i < node.integers(name).size(), "{} is too short", name);
  return node.has(name) ? node.integers(name)[i] : 0;
}

bool is_reversed_in_scan(const NodeView& node, std::string_view name, size_t i) {
  const int64_t direction = listed_for_scan(node, name, i);
  node.require(direction == 0 || direction == 1, "{} holds {}, not 0 or 1", name, direction);
  return direction == 1;
}

OutputTypes infer_scan(const NodeView& node, const BodyTyper& type_body) {
  const ScanLayout layout = scan_layout_of(node);
  OutputTypes inputs;
  for (size_t i = layout.first_state; i < node.input_count(); ++i) {
    Shape& shape = inputs.emplace_back(unquantised_type(node.input(i))).shape;
    if (layout.batched) {
      shape.erase(shape.begin());
    }
    if (i >= layout.first_scanned) {
      shape.erase(shape.begin() + layout.scanned[i - layout.first_scanned].axis);
    }
  }
  OutputTypes types = infer_body(node, "body", inputs, layout.states(), type_body);
  for (size_t i = 0; i < types.size(); ++i) {
    TensorType& type = types[i];
    node.require(type.is_tensor(), "its body must give tensors");
    if (i < layout.states()) {
      type = inputs[i];  // a state keeps its shape
    } else {
      const ScanAxis along = scan_output_axis(node, i - layout.states(), type.shape.size());
      type.shape.insert(type.shape.begin() + along.axis, layout.steps);
    }
    if (layout.batched) {
      type.shape.insert(type.shape.begin(), node.shape(1)[0]);
    }
    type.sizes = std::max(type.sizes, sizes_of_inputs(node));
  }
  return types;
}

OutputTypes infer_sequence_map(const NodeView& node, const BodyTyper& type_body) {
  OutputTypes inputs;
  for (size_t i = 0; i < node.input_count(); ++i) {
    inputs.push_back(node.input(i).sequence_length ? item_type(node.input(i)) : node.input(i));
  }
  const int64_t length = mapped_length(node);
  if (length == 0) {
    // An empty sequence has no shapes to offer.
    for (TensorType& input : inputs) {
      input.sizes = Sizes::unranked;
    }
  }
  OutputTypes types = infer_body(node, "body", inputs, 1, type_body);
  for (TensorType& type : types) {
    node.require(type.is_tensor(), "its body must give tensors");
    type = length == 0 || (type.is_exact() && node.input(0).is_exact())
               ? sequence_type(type.dtype, std::vector<Shape>(length, type.shape))
               : open_sequence_type(type, length);
  }
  return types;
}

Operator with_body(Operator op, OutputTypes (*infer)(const NodeView&, const BodyTyper&)) {
  op.infer = [infer](const NodeView& node) { return infer(node, type_nodes); };
  op.structural = true;
  op.states_sizes = true;
  return op;
}

const std::vector<TypesSince> carried_types =
    low_bit_types({{types::classic}, {types::bfloat, 16}});
constexpr TypeSet any_type = types::all | types::low_bit;

const bool registered =
    body_shape_functions().add({{"If", infer_if},
                                {"Loop", infer_loop},
                                {"Scan", infer_scan},
                                {"SequenceMap", infer_sequence_map}}) &&
    operators().add({
        {"If", with_body({.family = "if",
                          .versions = {1, 11, 13, 16, 19, 21, 23, 24, 25},
                          .operands = {typed_parameter("condition", types::boolean)},
                          .attributes = {{"then_branch"}, {"else_branch"}},
                          .types = carried_types},
                         infer_if)},
        {"Loop",
         with_body({.family = "loop",
                    .versions = {1, 11, 13, 16, 19, 21, 23, 24, 25},
                    .operands = {typed_parameter("trip_count", {DType::int64}, Arity::optional),
                                 typed_parameter("condition", types::boolean, Arity::optional),
                                 {.name = "carried",
                                  .arity = Arity::variadic,
                                  .own_types = any_type,
                                  .sequences_since = 13,
                                  .optionals_since = 16}},
                    .attributes = {{"body"}},
                    .types = carried_types},
                   infer_loop)},
        {"Scan",
         with_body({.family = "scan",
                    .versions = {8, 9, 11, 16, 19, 21, 23, 24, 25},
                    .operands = {{.name = "input", .arity = Arity::optional, .own_types = any_type},
                                 {.name = "more", .arity = Arity::variadic, .own_types = any_type}},
                    .attributes = {{"body"},
                                   {"num_scan_inputs"},
                                   {.name = "directions", .until = 8},
                                   {.name = "scan_input_axes", .since = 9},
                                   {.name = "scan_input_directions", .since = 9},
                                   {.name = "scan_output_axes", .since = 9},
                                   {.name = "scan_output_directions", .since = 9}},
                    .types = carried_types},
                   infer_scan)},
        {"SequenceMap",
         with_body({.family = "sequence_map",
                    .versions = {17},
                    // The first is declared optional so that the rest may be none.
                    .operands = {{.name = "input", .arity = Arity::optional, .is_sequence = true},
                                 {.name = "more",
                                  .arity = Arity::variadic,
                                  .own_types = types::classic,
                                  .sequences_since = 17}},
                    .attributes = {{"body"}},
                    .types = {{types::classic}}},
                   infer_sequence_map)},
    });

}  // namespace

Graph body_of(const NodeView& node, std::string_view name, size_t inputs, size_t outputs) {
  Graph body = node.subgraph(name);
  node.require(body.inputs.size() == inputs, "{} must take {} inputs, not {}", name, inputs,
               body.inputs.size());
  node.require(body.outputs.size() >= outputs, "{} must give at least {} outputs, not {}", name,
               outputs, body.outputs.size());
  body.opset = node.opset();
  for (const std::string& captured : node.node().captures()) {
    body.values.emplace(captured, node.graph().value(captured));
  }
  return body;
}

int64_t control_value(const NodeView& node, const Tensor& tensor, std::string_view what) {
  node.require(tensor.size() == 1, "the {} must be one value, not {}", what, tensor.size());
  return tensor.integer(0);
}

size_t carried_count(const NodeView& loop) { return std::max<size_t>(loop.input_count(), 2) - 2; }

ScanLayout scan_layout_of(const NodeView& scan) {
  const bool batched = scan.opset() < 9;
  const size_t first = batched ? 1 : 0;
  const int64_t count = scan.integer("num_scan_inputs");
  const int64_t tensors = std::ssize(scan.node().inputs) - static_cast<int64_t>(first);
  scan.require(1 <= count && count <= tensors, "cannot scan {} of {} inputs", count, tensors);
  ScanLayout layout{batched, first, scan.input_count() - static_cast<size_t>(count), {}, 0};
  const bool exact = sizes_of_inputs(scan) == Sizes::exact;
  for (size_t i = first; i < scan.input_count(); ++i) {
    Shape shape = scan.shape(i);
    if (batched) {
      scan.require(!shape.empty() && (!exact || shape[0] == scan.shape(1)[0]),
                   "input {} lacks the batch axis of the others", i);
      shape.erase(shape.begin());
    }
    if (i < layout.first_scanned) {
      continue;
    }
    const size_t own = i - layout.first_scanned;
    const size_t axis =
        scan.normalised_axis(listed_for_scan(scan, "scan_input_axes", own), std::ssize(shape));
    scan.require(own == 0 || !exact || shape[axis] == layout.steps,
                 "scans inputs of {} and {} steps", layout.steps, shape[axis]);
    layout.steps = shape[axis];
    layout.scanned.push_back(
        {axis, is_reversed_in_scan(scan, batched ? "directions" : "scan_input_directions", own)});
  }
  return layout;
}

ScanAxis scan_output_axis(const NodeView& scan, size_t i, size_t rank) {
  return {scan.normalised_axis(listed_for_scan(scan, "scan_output_axes", i),
                               static_cast<int64_t>(rank) + 1),
          is_reversed_in_scan(scan, "scan_output_directions", i)};
}

int64_t mapped_length(const NodeView& map) {
  const int64_t length = map.input(0).sequence_length.value();
  for (size_t i = 1; i < map.input_count() && sizes_of_inputs(map) == Sizes::exact; ++i) {
    const int64_t own = map.input(i).sequence_length.value_or(length);
    map.require(own == length, "maps sequences of {} and {} tensors", length, own);
  }
  return length;
}

}  // namespace opsweep
