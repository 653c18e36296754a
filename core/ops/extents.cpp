#include "core/ops/extents.h"

#include <algorithm>
#include <cmath>

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

// Operators whose values follow from sizes, or whose size follows from three values.

namespace opsweep {
namespace {

OutputTypes infer_shape_list(const NodeView& node) {
  return {{.dtype = DType::int64,
           .shape = {std::ssize(reported_dimensions(node))},
           .sizes = node.input(0).sizes == Sizes::unranked ? Sizes::open : Sizes::exact}};
}

OutputTypes infer_eye(const NodeView& node) {
  node.require(node.rank(0) == 2, "the input has rank {}, not 2", node.rank(0));
  return {{node.has("dtype") ? dtype_from_onnx(static_cast<int>(node.integer("dtype")))
                             : node.input(0).real_dtype(),
           node.shape(0)}};
}

double range_length(const NodeView& node) {
  if (is_float(node.input(0).dtype)) {
    const double distance = node.scalar_or(1, 0) - node.scalar_or(0, 0);
    const double steps = distance / node.scalar_or(2, 0);
    // In the operands' own precision, 0.3 / 0.1 is three steps and not a little more.
    return std::ceil(node.input(0).dtype == DType::float64 ? steps : static_cast<float>(steps));
  }
  const __int128 distance = __int128{node.data(1).integer(0)} - node.data(0).integer(0);
  const int64_t delta = node.data(2).integer(0);
  const __int128 steps = (distance + delta - (delta > 0 ? 1 : -1)) / delta;
  return static_cast<double>(steps);
}

OutputTypes infer_range(const NodeView& node) {
  const DType type = node.input(0).dtype;
  node.require(node.op().types_at(node.opset()).contains(type), "does not take {} at opset {}",
               name_of(type), node.opset());
  for (size_t i = 0; i < 3; ++i) {
    node.require(node.input(i).dtype == type && node.input(i).elements() == 1,
                 "start, limit and delta must be single values of one type");
  }
  node.require(node.scalar_or(2, 0) != 0, "delta is 0");
  const double length = range_length(node);
  node.require(length <= max_elements, "has {} elements", length);
  return {{type, {static_cast<int64_t>(std::max(length, 0.0))}}};
}

const bool registered = operators().add({
    {"Shape",
     {.family = "shape",
      .versions = {1, 13, 15, 19, 21, 23, 24, 25},
      .operands = {{"input"}},
      .attributes = {{.name = "start", .initial = 0, .since = 15}, {.name = "end", .since = 15}},
      .types = low_bit_types(movable_types()),
      .infer = infer_shape_list,
      .effect = Effect::constant,
      .reads_only_shapes = true,
      .states_sizes = true}},
    {"Size",
     {.family = "any_shape",
      .versions = {1, 13, 19, 21, 23, 24, 25},
      .operands = {{"input"}},
      .types = low_bit_types(movable_types()),
      .infer = [](auto&) { return OutputTypes{{DType::int64, {}}}; },
      .effect = Effect::constant,
      .reads_only_shapes = true,
      .states_sizes = true}},
    {"EyeLike",
     {.family = "eye",
      .versions = {9, 22},
      .operands = {{"input"}},
      .attributes = {{"dtype"}, {"k", 0}},
      .types = {{types::classic}, {types::bfloat, 22}},
      .infer = infer_eye,
      .effect = Effect::constant,
      .reads_only_shapes = true}},
    {"Range",
     {.family = "range",
      .versions = {11, 27},
      .operands = {{"start", OperandKind::parameter},
                   {"limit", OperandKind::parameter},
                   {"delta", OperandKind::parameter}},
      .attributes = {{.name = "stash_type", .initial = 1, .since = 27}},
      .types = {{{DType::float32, DType::float64, DType::int16, DType::int32, DType::int64}},
                {{DType::float16, DType::bfloat16}, 27}},
      .infer = infer_range,
      .effect = Effect::constant}},
});

}  // namespace

Shape reported_dimensions(const NodeView& node) {
  const int64_t rank = node.rank(0);
  const auto bound = [&](const char* name, int64_t absent) {
    const int64_t axis = node.has(name) ? node.integer(name) : absent;
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound("start", 0);
  return {node.shape(0).begin() + start,
          node.shape(0).begin() + std::max(start, bound("end", rank))};
}

}  // namespace opsweep
