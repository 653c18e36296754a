#include <algorithm>
#include <numeric>

#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

constexpr TypeSet any_number = types::ieee | types::integers;

/// `axis`, or the older spelling of it.
size_t axis_of(const NodeView& node, std::string_view older) {
  return node.has(older) ? node.normalised_axis(node.integer(older), node.rank(0)) : node.axis();
}

bool define_movement(const std::string& type, const std::string& settings, Operator op,
                     const Expansion& expansion) {
  op.types = {{any_number}};
  op.effect = Effect::moves;
  return define(type, {settings}, std::move(op), expansion);
}

Names expand_copies(const NodeView& node, Parts& parts) {
  Names copies(node.output_count(), parts.input(0));
  return copies;
}

Names expand_slice(const NodeView& node, Parts& parts) {
  const size_t axis = axis_of(node, "slice_dim");
  const int64_t length = node.shape(0)[axis];
  const int64_t count = std::ssize(node.node().outputs);
  Integers ends = node.integers("slice_point");
  if (ends.empty()) {
    node.require(length % count == 0, "cannot cut {} into {} equal parts", length, count);
    for (int64_t i = 1; i < count; ++i) {
      ends.push_back(i * (length / count));
    }
  }
  ends.push_back(length);
  node.require(std::ssize(ends) == count, "has {} slice points for {} tops", ends.size() - 1,
               count);
  Names results;
  int64_t start = 0;
  for (const int64_t end : ends) {
    node.require(start < end, "its slice points do not rise from 0 to {}", length);
    results.push_back(add_slice(parts, parts.input(0), axis, start, end));
    start = end;
  }
  return results;
}

Names expand_reshape(const NodeView& node, Parts& parts) {
  const Shape& input = node.shape(0);
  const int64_t first = node.integer("axis") + (node.integer("axis") < 0 ? node.rank(0) + 1 : 0);
  const int64_t count = node.integer("num_axes");
  node.require(0 <= first && first <= node.rank(0) && -1 <= count && count <= node.rank(0) - first,
               "axis and num_axes do not fit a rank of {}", node.rank(0));
  Shape shape(input.begin(), input.begin() + first);
  std::ranges::copy(node.integers("shape"), std::back_inserter(shape));
  shape.insert(shape.end(), count < 0 ? input.end() : input.begin() + first + count, input.end());
  return {parts.add("Reshape", {parts.input(0), parts.list(shape)})};
}

Names expand_flatten(const NodeView& node, Parts& parts) {
  const Shape& input = node.shape(0);
  const size_t last = node.normalised_axis(node.integer("end_axis"), node.rank(0));
  node.require(node.axis() <= last, "end_axis comes before axis");
  Shape shape(input.begin(), input.begin() + static_cast<int64_t>(node.axis()));
  shape.push_back(element_count(input, node.axis(), last + 1));
  shape.insert(shape.end(), input.begin() + static_cast<int64_t>(last) + 1, input.end());
  return {parts.reshape(parts.input(0), shape)};
}

Names expand_crop(const NodeView& node, Parts& parts) {
  node.require(node.rank(1) == node.rank(0), "the inputs differ in rank");
  Integers axes(node.rank(0) - node.axis());
  std::iota(axes.begin(), axes.end(), node.axis());
  Integers starts = node.integers("offset");
  if (starts.size() <= 1) {
    starts = Integers(axes.size(), starts.empty() ? 0 : starts[0]);
  }
  node.require(starts.size() == axes.size(), "has {} offsets for {} axes", starts.size(),
               axes.size());
  Integers ends;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = node.shape(1)[axes[i]];
    node.require(0 <= starts[i] && starts[i] <= node.shape(0)[axes[i]] - size,
                 "the crop leaves the input along axis {}", axes[i]);
    ends.push_back(starts[i] + size);
  }
  return {
      parts.add("Slice", {parts.input(0), parts.list(starts), parts.list(ends), parts.list(axes)})};
}

/// The axes that `order` leaves out follow in their own order.
Integers full_order(const NodeView& node) {
  Integers order = node.integers("order");
  for (int64_t axis = 0; axis < node.rank(0); ++axis) {
    if (std::ranges::count(order, axis) == 0) {
      order.push_back(axis);
    }
  }
  return order;
}

Names expand_tile(const NodeView& node, Parts& parts) {
  Integers repeats(node.rank(0), 1);
  repeats[node.axis()] = node.integer("tiles");
  return {parts.add("Tile", {parts.input(0), parts.list(repeats)})};
}

Names expand_pass_through(const NodeView& node, Parts& parts) {
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  const Shape& input = node.shape(0);
  const int64_t rows = node.integer("block_height");
  const int64_t columns = node.integer("block_width");
  node.require(rows > 0 && columns > 0 && input[2] % rows == 0 && input[3] % columns == 0,
               "{} does not divide into blocks of {}x{}", to_string(input), rows, columns);
  const Shape blocks{input[0], input[1], input[2] / rows, rows, input[3] / columns, columns};
  const std::string moved = parts.transpose(
      parts.reshape(parts.input(0), blocks),
      node.text("mode") == "DCR" ? Integers{0, 3, 5, 1, 2, 4} : Integers{0, 1, 3, 5, 2, 4});
  return {parts.reshape(moved, {input[0], input[1] * rows * columns, blocks[2], blocks[4]})};
}

const Operand shape_only{"reference", OperandKind::parameter};

const bool registered =
    define_movement("Concat", "concat_param",
                    {.family = "concat",
                     .operands = {{"input", OperandKind::data, Arity::variadic}},
                     .attributes = {{"axis", 1}, {"concat_dim"}},
                     .features = {{"axis", "the axis, counted from the outermost",
                                   [](auto& node) { return axis_of(node, "concat_dim"); }, 0}}},
                    [](auto& node, Parts& parts) -> Names {
                      const auto axis = static_cast<int64_t>(axis_of(node, "concat_dim"));
                      return {parts.add("Concat", node.node().inputs, {{"axis", axis}})};
                    }) &&
    define_movement("Split", "", {}, expand_copies) &&
    define_movement("Dropout", "dropout_param", {.family = "unary"}, expand_copies) &&
    // It has no tops in a file. Its one output here is read by nothing.
    define_movement(
        "Silence", "",
        {.family = "unary", .operands = {{"input", OperandKind::data, Arity::variadic}}},
        expand_copies) &&
    define_movement("Slice", "slice_param",
                    {.attributes = {{"axis", 1}, {"slice_dim"}, {"slice_point", Integers()}}},
                    expand_slice) &&
    define_movement("Reshape", "reshape_param",
                    {.attributes = {{"shape", Integers()}, {"axis", 0}, {"num_axes", -1}},
                     .features = {{"shape.dims", "how many dimensions `shape` has",
                                   [](auto& node) { return node.integers("shape").size(); }, 0}}},
                    expand_reshape) &&
    define_movement("Flatten", "flatten_param", {.attributes = {{"axis", 1}, {"end_axis", -1}}},
                    expand_flatten) &&
    define_movement(
        "Crop", "crop_param",
        {.operands = {{"input"}, shape_only}, .attributes = {{"axis", 2}, {"offset", Integers()}}},
        expand_crop) &&
    define_movement(
        "Permute", "permute_param",
        {.attributes = {{"order", Integers()}},
         .features = {{"keeps_batch", "the first axis stays first",
                       [](auto& node) { return node.rank(0) == 0 || full_order(node)[0] == 0; }}}},
        [](auto& node, Parts& parts) -> Names {
          return {parts.add("Transpose", {parts.input(0)}, {{"perm", full_order(node)}})};
        }) &&
    define_movement("Tile", "tile_param", {.attributes = {{"axis", 1}, {"tiles"}}}, expand_tile) &&
    define_movement("PassThrough", "pass_through_param",
                    {.attributes = {{"block_height", 2},
                                    {"block_width", 2},
                                    {"num_output"},
                                    {"mode", "DCR", {"DCR", "CRD"}}}},
                    expand_pass_through);

}  // namespace
}  // namespace opsweep::caffe
