// A sequence's type holds one shape, so these take only sequences of like tensors.

#include <algorithm>

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes sequence_of(const NodeView& node, Shape shape, int64_t length) {
  return {{node.input(0).real_dtype(), std::move(shape), std::nullopt, length}};
}

int64_t length_of(const NodeView& node) { return node.input(0).sequence_length.value(); }

int64_t nonzero_length_of(const NodeView& node) {
  node.require(length_of(node) > 0, "the sequence is empty");
  return length_of(node);
}

void require_alike(const NodeView& node, bool alike) {
  node.require(alike, "sequences of tensors that differ in shape are not supported");
}

OutputTypes infer_empty(const NodeView& node) {
  return {{node.has("dtype") ? dtype_from_onnx(node.integer("dtype")) : DType::float32,
           {},
           std::nullopt,
           0}};
}

OutputTypes infer_construct(const NodeView& node) {
  for (size_t i = 1; i < node.input_count(); ++i) {
    require_alike(node, node.shape(i) == node.shape(0));
  }
  return sequence_of(node, node.shape(0), static_cast<int64_t>(node.input_count()));
}

OutputTypes infer_insert(const NodeView& node) {
  require_alike(node, length_of(node) == 0 || node.shape(1) == node.shape(0));
  return sequence_of(node, node.shape(1), length_of(node) + 1);
}

OutputTypes infer_erase(const NodeView& node) {
  return sequence_of(node, node.shape(0), nonzero_length_of(node) - 1);
}

OutputTypes infer_at(const NodeView& node) {
  nonzero_length_of(node);
  return like_input(node);
}

OutputTypes infer_concat_from_sequence(const NodeView& node) {
  Shape shape = node.shape(0);
  const bool stacks = flag_of(node, "new_axis");
  const size_t axis = node.normalised_axis(node.integer("axis"), node.rank(0) + (stacks ? 1 : 0));
  if (stacks) {
    shape.insert(shape.begin() + axis, 1);
  }
  shape[axis] = element_count(Shape{shape[axis], nonzero_length_of(node)});
  return with_shape(node, shape);
}

OutputTypes infer_split_to_sequence(const NodeView& node) {
  Shape shape = node.shape(0);
  const int64_t whole = shape[node.axis()];
  const Shape parts = node.has_input(1) ? node.data(1).integers() : Shape{1};
  node.require(!parts.empty() && parts[0] > 0, "the parts must be longer than 0");
  require_alike(node,
                whole % parts[0] == 0 && std::ranges::count(parts, parts[0]) == std::ssize(parts));
  shape[node.axis()] = parts[0];
  if (!node.has_input(1) && !flag_of(node, "keepdims")) {
    shape.erase(shape.begin() + node.axis());
  }
  return sequence_of(node, shape, whole / parts[0]);
}

Operator sequence_operator(std::vector<Operand> operands, OutputTypes (*infer)(const NodeView&),
                           std::vector<AttributeSpec> attributes = {}) {
  return {.family = "sequence",
          .versions = {11},
          .operands = std::move(operands),
          .attributes = std::move(attributes),
          .types = {{types::classic}},
          .infer = infer,
          .declared_only = true};
}

Operator split_operator() {
  Operator op =
      sequence_operator({{"input"}, typed_parameter("split", types::indices, Arity::optional)},
                        infer_split_to_sequence, {{"axis", 0}, {"keepdims", 1}});
  op.versions.push_back(24);
  op.types.push_back({types::bfloat, 24});
  return op;
}

const Operand sequence{.name = "input", .is_sequence = true};

Operand position(Arity arity) { return typed_parameter("position", types::indices, arity); }

const bool registered = operators().add({
    {"SequenceEmpty", sequence_operator({}, infer_empty, {{"dtype"}})},
    {"SequenceConstruct",
     sequence_operator({{.name = "input", .arity = Arity::variadic}}, infer_construct)},
    {"SequenceInsert",
     sequence_operator({sequence, {"tensor"}, position(Arity::optional)}, infer_insert)},
    {"SequenceErase", sequence_operator({sequence, position(Arity::optional)}, infer_erase)},
    {"SequenceAt", sequence_operator({sequence, position(Arity::required)}, infer_at)},
    {"SequenceLength",
     sequence_operator({sequence}, [](const NodeView&) { return OutputTypes{{DType::int64}}; })},
    {"ConcatFromSequence",
     sequence_operator({sequence}, infer_concat_from_sequence, {{"axis"}, {"new_axis", 0}})},
    {"SplitToSequence", split_operator()},
});

}  // namespace
}  // namespace opsweep
