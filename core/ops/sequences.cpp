// Before execution a sequence has a shape for each of its tensors, as long as its length and every
// position are known. After that it is open, and one shape stands in for all.

#include "core/ops/sequences.h"

#include <algorithm>

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"
#include "core/values.h"

namespace opsweep {
namespace {

int64_t length_of(const NodeView& node) { return node.input(0).sequence_length.value(); }

/// Whether input `i`, a position, is absent or known.
bool knows_position(const NodeView& node, size_t i) {
  return node.input(0).is_exact() && (!node.has_input(i) || node.has_data(i));
}

/// Any position gives the same type, if the sequence's tensors are alike.
bool has_like_items(const TensorType& sequence) {
  return sequence.is_exact() && sequence.item_shapes.empty();
}

OutputTypes infer_empty(const NodeView& node) {
  return {sequence_type(node.has("dtype") ? dtype_from_onnx(node.integer("dtype")) : DType::float32,
                        {})};
}

OutputTypes infer_construct(const NodeView& node) {
  std::vector<Shape> shapes;
  for (size_t i = 0; i < node.input_count(); ++i) {
    shapes.push_back(node.shape(i));
  }
  const TensorType type = sequence_type(node.input(0).real_dtype(), std::move(shapes));
  return {sizes_of_inputs(node) == Sizes::exact
              ? type
              : open_sequence_type(item_type(type), type.sequence_length.value())};
}

OutputTypes infer_insert(const NodeView& node) {
  std::vector<Shape> shapes = shapes_of_items(node.input(0));
  const bool known = knows_position(node, 2);
  shapes.insert(known ? shapes.begin() + sequence_position(node, 2, true) : shapes.end(),
                node.shape(1));
  const TensorType type = sequence_type(node.input(0).dtype, std::move(shapes));
  const bool exact = sizes_of_inputs(node) == Sizes::exact && (known || has_like_items(type));
  return {exact ? type : open_sequence_type(item_type(type), length_of(node) + 1)};
}

OutputTypes infer_erase(const NodeView& node) {
  const TensorType& input = node.input(0);
  const bool known = knows_position(node, 1);
  if (!known && !has_like_items(input)) {
    return {open_sequence_type(item_type(input), length_of(node) - 1)};
  }
  node.require(length_of(node) > 0, "the sequence is empty");
  std::vector<Shape> shapes = shapes_of_items(input);
  shapes.erase(shapes.begin() + (known ? sequence_position(node, 1) : 0));
  return {sequence_type(input.dtype, std::move(shapes))};
}

OutputTypes infer_at(const NodeView& node) {
  const TensorType& input = node.input(0);
  if (!knows_position(node, 1)) {
    return {item_type(input)};
  }
  const size_t position = sequence_position(node, 1);
  return with_shape(node, input.item_shapes.empty() ? input.shape : input.item_shapes[position]);
}

OutputTypes infer_concat_from_sequence(const NodeView& node) {
  if (node.input(0).sizes == Sizes::unranked) {
    return {item_type(node.input(0))};
  }
  const size_t axis = sequence_join_axis(node);
  Shape joined;
  for (Shape shape : shapes_of_items(node.input(0))) {
    node.require(shape.size() == node.shape(0).size(), "cannot join tensors of ranks {} and {}",
                 node.rank(0), shape.size());
    if (flag_of(node, "new_axis")) {
      shape.insert(shape.begin() + axis, 1);
    }
    if (!joined.empty()) {
      shape[axis] += joined[axis];
      joined[axis] = shape[axis];
      node.require(shape == joined, "the sequence's tensors differ outside axis {}", axis);
    }
    element_count(shape);  // throws for a size that overflows
    joined = std::move(shape);
  }
  return with_shape(node, joined);
}

OutputTypes infer_split_to_sequence(const NodeView& node) {
  TensorType part = unquantised_type(node.input(0));
  if (part.sizes == Sizes::unranked) {
    return {open_sequence_type(part)};
  }
  const size_t axis = node.axis();
  if (drops_split_axis(node)) {
    part.shape.erase(part.shape.begin() + axis);
  }
  if (!part.is_exact() || (node.has_input(1) && !node.has_data(1))) {
    return {open_sequence_type(part)};
  }
  std::vector<Shape> shapes;
  for (const int64_t size : sequence_split_sizes(node)) {
    shapes.push_back(part.shape);
    if (!drops_split_axis(node)) {
      shapes.back()[axis] = size;
    }
  }
  return {sequence_type(part.dtype, std::move(shapes))};
}

Operator sequence_operator(const char* family, std::vector<Operand> operands,
                           OutputTypes (*infer)(const NodeView&),
                           std::vector<AttributeSpec> attributes = {}) {
  return {.family = family,
          .versions = {11},
          .operands = std::move(operands),
          .attributes = std::move(attributes),
          .types = {{types::classic}},
          .infer = infer,
          .structural = true};
}

Operator split_operator() {
  Operator op = sequence_operator(
      "split_to_sequence", {{"input"}, typed_parameter("split", types::indices, Arity::optional)},
      infer_split_to_sequence, {{"axis", 0}, {"keepdims", 1}});
  op.versions.push_back(24);
  op.types.push_back({types::bfloat, 24});
  return op;
}

const Operand sequence_operand{.name = "input", .is_sequence = true};

Operator sequence_length_operator() {
  Operator op = sequence_operator("sequence_length", {sequence_operand},
                                  [](const NodeView&) { return OutputTypes{{DType::int64}}; });
  op.states_sizes = true;
  return op;
}

Operand position_operand(Arity arity) { return typed_parameter("position", types::indices, arity); }

const bool registered = operators().add({
    {"SequenceEmpty", sequence_operator("sequence_empty", {}, infer_empty, {{"dtype"}})},
    {"SequenceConstruct",
     sequence_operator("sequence_construct", {{.name = "input", .arity = Arity::variadic}},
                       infer_construct)},
    {"SequenceInsert",
     sequence_operator("sequence_insert",
                       {sequence_operand, {"tensor"}, position_operand(Arity::optional)},
                       infer_insert)},
    {"SequenceErase",
     sequence_operator("sequence_erase", {sequence_operand, position_operand(Arity::optional)},
                       infer_erase)},
    {"SequenceAt",
     sequence_operator("sequence_at", {sequence_operand, position_operand(Arity::required)},
                       infer_at)},
    {"SequenceLength", sequence_length_operator()},
    {"ConcatFromSequence",
     sequence_operator("concat_from_sequence", {sequence_operand}, infer_concat_from_sequence,
                       {{"axis"}, {"new_axis", 0}})},
    {"SplitToSequence", split_operator()},
});

}  // namespace

size_t sequence_position(const NodeView& node, size_t i, bool inserts) {
  const int64_t length = length_of(node);
  node.require(inserts || length > 0, "the sequence is empty");
  const int64_t last = inserts ? length : length - 1;
  if (!node.has_input(i)) {
    return last;
  }
  node.require(node.data(i).size() == 1, "the position must be one value");
  const int64_t position = node.data(i).integer(0);
  node.require(-length <= position && position <= last,
               "position {} is outside a sequence of {} tensors", position, length);
  return position < 0 ? position + length : position;
}

std::vector<int64_t> sequence_split_sizes(const NodeView& node) {
  const int64_t whole = node.shape(0)[node.axis()];
  if (node.has_input(1) && node.rank(1) > 0) {
    node.require(node.rank(1) == 1, "split must be a scalar or a list");
    std::vector<int64_t> sizes = node.data(1).integers();
    int64_t rest = whole;
    for (const int64_t size : sizes) {
      node.require(0 <= size && size <= rest, "a part of {} does not fit an axis of {}", size,
                   whole);
      rest -= size;
    }
    node.require(rest == 0, "the parts cover {} of an axis of {}", whole - rest, whole);
    return sizes;
  }
  const int64_t size = node.has_input(1) ? node.data(1).integer(0) : 1;
  node.require(size > 0, "the parts must be longer than 0");
  node.require(whole / size <= longest_sequence, "a sequence may hold {} tensors, not {}",
               longest_sequence, whole / size);
  std::vector<int64_t> sizes(whole / size, size);
  if (whole % size != 0) {
    sizes.push_back(whole % size);
  }
  return sizes;
}

bool drops_split_axis(const NodeView& node) {
  return !node.has_input(1) && !flag_of(node, "keepdims");
}

size_t sequence_join_axis(const NodeView& node) {
  node.require(length_of(node) > 0, "the sequence is empty");
  return node.normalised_axis(node.integer("axis"),
                              node.rank(0) + (flag_of(node, "new_axis") ? 1 : 0));
}

}  // namespace opsweep
