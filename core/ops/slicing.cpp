#include "core/ops/slicing.h"

#include <algorithm>
#include <numeric>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

std::vector<size_t> axes_or_leading(const NodeView& node, size_t input, size_t count) {
  std::vector<int64_t> leading(count);
  std::iota(leading.begin(), leading.end(), 0);
  return distinct_axes(node, node.list("axes", input).value_or(leading), node.rank(0));
}

std::vector<int64_t> required_list(const NodeView& node, std::string_view name, size_t input) {
  auto list = node.list(name, input);
  node.require(list.has_value(), "needs its {}", name);
  return std::move(*list);
}

SliceAxis slice_axis(int64_t size, int64_t start, int64_t end, int64_t step) {
  step = std::clamp(step, -max_elements, max_elements);
  const auto resolve = [&](int64_t position, int64_t least, int64_t most) {
    return std::min(std::max(position < 0 ? position + size : position, least), most);
  };
  const int64_t last = step > 0 ? size : size - 1;
  start = resolve(start, 0, last);
  end = resolve(end, step > 0 ? 0 : -1, last);
  const int64_t distance = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
  const int64_t count = ceil_div(distance, std::abs(step));
  // A step that is never taken could overflow a stride.
  return {start, count > 1 ? step : 1, count};
}

OutputTypes infer_slice(const NodeView& node) {
  Shape shape;
  for (const SliceAxis& axis : slicing_of(node)) {
    shape.push_back(axis.count);
  }
  return with_shape(node, shape);
}

std::vector<Node> upgrade_slice(const NodeView& node, Graph& into) {
  return {into.opset < 10 ? node.node()
                          : with_lists_as_inputs(node, into, {"starts", "ends", "axes"})};
}

FeatureValue slice_steps(const NodeView& node) {
  std::vector<int64_t> steps;
  std::ranges::transform(slicing_of(node), std::back_inserter(steps), &SliceAxis::step);
  return steps;
}

OutputTypes infer_pad(const NodeView& node) {
  node.require(!node.has_input(2) || (node.input(2).elements() == 1 &&
                                      node.input(2).real_dtype() == node.input(0).real_dtype()),
               "constant_value must be one value of the input's type");
  Shape shape = node.shape(0);
  const std::vector<PadAxis> padding = padding_of(node);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [begin, end] = padding[axis];
    const int64_t kept = shape[axis] + std::min<int64_t>(begin, 0) + std::min<int64_t>(end, 0);
    node.require(kept > 0 || std::max(begin, end) <= 0 || node.text("mode") == "constant",
                 "has nothing to repeat along axis {}", axis);
    shape[axis] += begin + end;
    node.require(shape[axis] >= 0, "removes more than all of axis {}", axis);
  }
  return with_shape(node, shape);
}

std::vector<Node> upgrade_pad(const NodeView& node, Graph& into) {
  if (node.opset() >= 11 || into.opset < 11) {
    return {node.node()};
  }
  Node upgraded = with_lists_as_inputs(node, into, {"pads"});
  upgraded.attributes.erase("value");
  upgraded.inputs.push_back(into.add_constant("value", pad_value(node)));
  return {upgraded};
}

FeatureValue all_pads(const NodeView& node) {
  const std::vector<PadAxis> padding = padding_of(node);
  std::vector<int64_t> pads;
  std::ranges::transform(padding, std::back_inserter(pads), &PadAxis::begin);
  std::ranges::transform(padding, std::back_inserter(pads), &PadAxis::end);
  return pads;
}

FeatureValue pads_only_spatial(const NodeView& node) {
  std::vector<PadAxis> padding = padding_of(node);
  padding.resize(2);
  return std::ranges::all_of(padding,
                             [](PadAxis axis) { return axis.begin == 0 && axis.end == 0; });
}

OutputTypes infer_expand(const NodeView& node) {
  const Shape wanted = node.data(1).integers();
  element_count(wanted);  // throws for a size that is negative or overflows
  const std::optional<Shape> shape = broadcast(node.shape(0), wanted);
  node.require(shape.has_value(), "cannot expand {} to {}", fmt::join(node.shape(0), "x"),
               fmt::join(wanted, "x"));
  return with_shape(node, *shape);
}

/// Before opset 6 a Tile repeats one axis, and takes the count and the axis in any type.
Shape repeats_of(const NodeView& node) {
  if (node.opset() >= 6) {
    node.require(!node.has_input(2), "takes at most 2 inputs from opset 6");
    node.require(node.input(1).dtype == DType::int64, "input 'repeats' cannot be {}",
                 name_of(node.input(1).dtype));
    require_shape(node, 1, {node.rank(0)});
    return node.data(1).integers();
  }
  node.require(node.has_input(2) && node.input(1).elements() == 1 && node.input(2).elements() == 1,
               "needs one count and one axis before opset 6");
  Shape repeats(node.rank(0), 1);
  repeats[node.normalised_axis(node.data(2).integer(0), node.rank(0))] = node.data(1).integer(0);
  return repeats;
}

OutputTypes infer_tile(const NodeView& node) {
  Shape shape = repeats_of(node);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = element_count(Shape{shape[axis], node.shape(0)[axis]});
  }
  return with_shape(node, shape);
}

Feature changed_axes() {
  return {"changed_axes", "number of axes along which the output's size differs from the input's",
          [](const NodeView& node) {
            const Shape& output = node.output().shape;
            const Shape input = padded_to_rank(node.shape(0), output.size());
            return std::inner_product(input.begin(), input.end(), output.begin(), 0, std::plus(),
                                      std::not_equal_to());
          },
          0};
}

OutputTypes infer_trilu(const NodeView& node) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  node.require(!node.has_input(1) || node.input(1).elements() == 1, "k must hold one value");
  return like_input(node);
}

OutputTypes infer_reverse_sequence(const NodeView& node) {
  const int64_t batch = node.integer("batch_axis");
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  node.require((batch == 0 || batch == 1) && node.integer("time_axis") == 1 - batch,
               "batch_axis and time_axis must be 0 and 1, in either order");
  require_shape(node, 1, {node.shape(0)[batch]});
  return like_input(node);
}

Operand slice_list(const char* name) {
  return typed_parameter(name, types::indices, Arity::optional, 10);
}

const bool registered = operators().add({
    {"Slice",
     {.family = "slice",
      .versions = {1, 10, 11, 13},
      .operands = {{"input"},
                   slice_list("starts"),
                   slice_list("ends"),
                   slice_list("axes"),
                   slice_list("steps")},
      .attributes = {{.name = "starts", .until = 9},
                     {.name = "ends", .until = 9},
                     {.name = "axes", .until = 9}},
      .types = movable_types(),
      .infer = infer_slice,
      .effect = Effect::moves,
      .features = {changed_axes(), {"step", "list of the steps taken, by axis", slice_steps}},
      .upgrade = upgrade_slice}},
    {"Pad",
     {.family = "pad",
      .versions = {2, 11, 13, 18, 19, 21, 23, 24, 25},
      .operands = {{"input"},
                   typed_parameter("pads", {DType::int64}, Arity::required, 11),
                   typed_parameter("constant_value", types::all | types::low_bit, Arity::optional,
                                   11),
                   typed_parameter("axes", types::indices, Arity::optional, 18)},
      .attributes = {{"mode", "constant", {"constant", "reflect", "edge"}, 1, 18},
                     {"mode", "constant", {"constant", "reflect", "edge", "wrap"}, 19},
                     {.name = "pads", .until = 10},
                     {.name = "value", .initial = 0.0F, .until = 10}},
      .types = low_bit_types({{types::ieee}, {types::integers, 11}, {types::all, 13}}, 21),
      .infer = infer_pad,
      .effect = Effect::moves,
      .features = {{"pads", "list of every axis's leading pad, then the trailing ones", all_pads},
                   {"only_spatial", "the first two axes are not padded", pads_only_spatial}},
      .upgrade = upgrade_pad}},
    {"Expand",
     {.family = "expand",
      .versions = {8, 13},
      .operands = {{"input"}, typed_parameter("shape", {DType::int64})},
      .types = movable_types(),
      .infer = infer_expand,
      .effect = Effect::moves,
      .features = {changed_axes()}}},
    {"Tile",
     {.family = "tile",
      .versions = {6, 13},
      .operands = {{"input"},
                   {"repeats", OperandKind::parameter},
                   {"axis_input", OperandKind::parameter, Arity::optional}},
      .types = movable_types(),
      .infer = infer_tile,
      .effect = Effect::moves,
      .features = {changed_axes()}}},
    {"Trilu",
     {.family = "trilu",
      .versions = {14},
      .operands = {{"input"}, typed_parameter("k", {DType::int64}, Arity::optional)},
      .attributes = {{"upper", 1}},
      .types = {{types::all}},
      .infer = infer_trilu,
      .effect = Effect::moves}},
    {"ReverseSequence",
     {.family = "reverse_sequence",
      .versions = {10, 28},
      .operands = {{"input"}, typed_parameter("sequence_lens", {DType::int64})},
      .attributes = {{"batch_axis", 1}, {"time_axis", 0}},
      .types = {{types::classic}, {types::bfloat, 28}},
      .infer = infer_reverse_sequence,
      .effect = Effect::moves}},
});

}  // namespace

std::vector<SliceAxis> slicing_of(const NodeView& node) {
  const std::vector<int64_t> starts = required_list(node, "starts", 1);
  const std::vector<int64_t> ends = required_list(node, "ends", 2);
  const std::vector<size_t> axes = axes_or_leading(node, 3, starts.size());
  const auto steps = node.list("steps", 4).value_or(std::vector<int64_t>(starts.size(), 1));
  node.require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps differ in length");
  std::vector<SliceAxis> slicing;
  for (const int64_t size : node.shape(0)) {
    slicing.push_back({0, 1, size});
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    node.require(steps[i] != 0, "a step is 0");
    slicing[axes[i]] = slice_axis(node.shape(0)[axes[i]], starts[i], ends[i], steps[i]);
  }
  return slicing;
}

std::vector<PadAxis> padding_of(const NodeView& node) {
  const std::vector<int64_t> pads = required_list(node, "pads", 1);
  const std::vector<size_t> axes = axes_or_leading(node, 3, node.rank(0));
  node.require(pads.size() == 2 * axes.size(), "needs {} pads, not {}", 2 * axes.size(),
               pads.size());
  for (const int64_t pad : pads) {
    node.require(-max_elements <= pad && pad <= max_elements, "a pad of {} is out of range", pad);
  }
  std::vector<PadAxis> padding(node.rank(0));
  for (size_t i = 0; i < axes.size(); ++i) {
    padding[axes[i]] = {pads[i], pads[axes.size() + i]};
  }
  return padding;
}

Tensor pad_value(const NodeView& node) {
  return node.has_input(2) ? node.data(2)
                           : Tensor::of_reals(node.input(0).real_dtype(), {},
                                              {node.has("value") ? node.real("value") : 0});
}

}  // namespace opsweep
