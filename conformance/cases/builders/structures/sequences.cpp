// Sequences and optionals are made from a case's tensors, and turned into tensors again.

#include "conformance/cases/builders/shapes.h"
#include "conformance/cases/builders/structures/body.h"
#include "core/values.h"

namespace opsweep {
namespace {

Knob length_knob(int64_t initial, int64_t least) {
  return Knob::number("length", initial, least, 64, {0, 1, 2, 3, 9});
}

Knobs sequence_knobs(const Operator& op) {
  const bool constructs = !op.operands.empty() && op.operands[0].arity == Arity::variadic;
  return shape_knobs(2) + axis_knobs(1) +
         Knobs{length_knob(constructs ? 1 : 2, 0),
               Knob::flag("unlike"),
               Knob::number("position", 1, 0, 64, {0, 2, 8}),
               Knob::flag("negative_position"),
               Knob::choice("index", {"int64", "int32", "fed", "absent"}),
               Knob::flag("new_axis"),
               Knob::choice("split", {"scalar", "list"}),
               Knob::number("part", 1, 1, 1 << 20, {2, 3}),
               Knob::flag("drops_axis"),
               Knob::flag("contents")};
}

/// A position or a size, in the way that the knob `index` says.
std::string index_operand(Draft& draft, const Shape& shape, const std::vector<int64_t>& values) {
  const std::string& kind = draft.choice("index");
  Tensor tensor = Tensor::of_integers(kind == "int32" ? DType::int32 : DType::int64, shape, values);
  return kind == "fed" ? draft.known_input(std::move(tensor)) : draft.literal(std::move(tensor));
}

std::string read_position(Draft& draft, int64_t length, int64_t last) {
  if (draft.choice("index") == "absent") {
    return "";
  }
  const int64_t position = draft.at_most("position", last);
  const bool negative = position < length && draft.flag("negative_position");
  return index_operand(draft, {}, {negative ? position - length : position});
}

/// Shows all of a sequence, but for the initial case, which shows its length.
void show_subject(Draft& draft, const std::string& sequence, size_t axis = 0) {
  if (draft.at_least("contents", departs_from_initial(draft) ? 1 : 0) == 0) {
    draft.neighbour("SequenceLength", {sequence});
  } else {
    show_sequence(draft, sequence, axis);
  }
}

std::string read_sequence(Draft& draft, int64_t least_length, size_t axis = 0) {
  const int64_t length = draft.at_least("length", least_length);
  return drafted_sequence(draft, read_shape(draft), length, length > 1 && draft.flag("unlike"),
                          axis);
}

void build_sequence_empty(Draft& draft) {
  const bool by_default = draft.real_dtype() == DType::float32 && draft.flag("contents");
  Attributes attributes;
  if (!by_default) {
    attributes["dtype"] = traits_of(draft.real_dtype()).onnx_number;
  }
  const std::string empty = draft.subject({}, attributes);
  draft.neighbour("SequenceLength", {empty});
  if (draft.flag("contents")) {
    show_sequence(draft,
                  draft.neighbour("SequenceInsert", {empty, draft.input(read_shape(draft))}));
  }
}

void build_sequence_construct(Draft& draft) {
  Shape shape = read_shape(draft);
  const int64_t length = draft.at_least("length", 1);
  const bool unlike = length > 1 && !shape.empty() && draft.flag("unlike");
  std::vector<std::string> items;
  for (int64_t i = 0; i < length; ++i) {
    items.push_back(draft.input(shape));
    if (unlike) {
      ++shape[0];
    }
  }
  show_subject(draft, draft.subject(items));
}

void build_sequence_insert(Draft& draft) {
  const std::string sequence = read_sequence(draft, 0);
  const std::string tensor = draft.input(read_shape(draft));
  const int64_t length = draft.number("length");
  show_subject(draft, draft.subject({sequence, tensor, read_position(draft, length, length)}));
}

std::string subject_at_position(Draft& draft) {
  const std::string sequence = read_sequence(draft, 1);
  const int64_t length = draft.number("length");
  return draft.subject({sequence, read_position(draft, length, length - 1)});
}

void build_concat_from_sequence(Draft& draft) {
  const bool stacks = draft.flag("new_axis");
  const SpelledAxis axis = read_axis(draft, draft.number("rank") + (stacks ? 1 : 0));
  Attributes attributes{{"axis", axis.attribute}};
  if (stacks) {
    attributes["new_axis"] = 1;
  }
  draft.subject({read_sequence(draft, 1, axis.axis)}, attributes);
}

void build_split_to_sequence(Draft& draft) {
  constexpr int64_t most_parts = 1024;
  const SpelledAxis axis = read_axis(draft, draft.number("rank"));
  const int64_t whole = draft.at_most(dimension_knob(axis.axis), most_parts);
  std::vector<std::string> inputs{draft.input(read_shape(draft))};
  Attributes attributes{{"axis", axis.attribute}};
  bool drops_axis = false;
  if (draft.choice("index") == "absent") {
    drops_axis = draft.flag("drops_axis");
    attributes["keepdims"] = drops_axis ? 0 : 1;
  } else if (draft.choice("split") == "scalar") {
    inputs.push_back(index_operand(draft, {}, {draft.number("part")}));
  } else {
    // Each part is one longer than the last, as far as the axis reaches.
    std::vector<int64_t> sizes;
    for (int64_t rest = whole, size = draft.number("part"); rest > 0; rest -= size++) {
      sizes.push_back(std::min(size, rest));
    }
    inputs.push_back(index_operand(draft, {std::ssize(sizes)}, sizes));
  }
  show_subject(draft, draft.subject(inputs, attributes), drops_axis ? 0 : axis.axis);
}

Knobs sequence_map_knobs(const Operator& /*op*/) {
  return shape_knobs(2) + Knobs{length_knob(3, 1), Knob::flag("unlike"),
                                Knob::choice("other", {"none", "sequence", "tensor", "captured"}),
                                Knob::choice("body", {"copies", "sums"})};
}

void build_sequence_map(Draft& draft) {
  std::vector<std::string> inputs{read_sequence(draft, 1)};
  const TensorType each = item_type(draft.graph().value(inputs[0]).type);
  BodyDraft body(draft, "each");
  const std::string item = body.input("item", each);
  // A tensor goes with every item, so it must broadcast to each.
  Shape shared = read_shape(draft);
  if (!each.is_exact()) {
    shared[0] = 1;
  }
  std::string other = item;
  if (const std::string& kind = draft.choice("other"); kind == "sequence") {
    inputs.push_back(read_sequence(draft, 1));
    other = body.input("other", each);
  } else if (kind == "tensor") {
    inputs.push_back(draft.input(shared));
    other = body.input("other", {draft.real_dtype(), shared});
  } else if (kind == "captured") {
    other = draft.input(shared);
  }
  size_t outputs = 1;
  if (draft.choice("body") == "sums") {
    body.give(body.add("Add", {item, other}));
  } else {
    body.give_copy(other);
    if (other != item) {
      body.give_copy(item);
      ++outputs;
    }
  }
  draft.subject(inputs, {{"body", body.finish()}}, outputs);
  const std::vector<std::string> results = draft.subject_view().node().outputs;
  for (const std::string& name : results) {
    show_sequence(draft, name);
  }
}

Knobs optional_knobs(const Operator& /*op*/) {
  return shape_knobs(2) +
         Knobs{Knob::choice("holds", {"tensor", "sequence"}), Knob::flag("empty"),
               Knob::choice("operand", {"optional", "identity", "plain", "absent"})};
}

/// What an Optional node is given: a tensor or a sequence, or else the type of one.
struct OptionalOperands {
  std::vector<std::string> inputs;
  Attributes attributes;
};

OptionalOperands read_held(Draft& draft, bool empty) {
  const Shape shape = read_shape(draft);
  const bool is_sequence = draft.choice("holds") == "sequence";
  if (empty) {
    const TensorType type{draft.real_dtype(), shape};
    return {{}, {{"type", is_sequence ? open_sequence_type(type) : type}}};
  }
  return {{is_sequence ? drafted_sequence(draft, shape, 2, !shape.empty()) : draft.input(shape)}};
}

void show_element(Draft& draft, const std::string& element) {
  if (draft.graph().value(element).type.sequence_length) {
    show_sequence(draft, element);
  }
}

void build_optional(Draft& draft) {
  const bool empty = draft.flag("empty");
  const auto [inputs, attributes] = read_held(draft, empty);
  const std::string optional = draft.subject(inputs, attributes);
  draft.neighbour("OptionalHasElement", {optional});
  if (!empty) {
    show_element(draft, draft.neighbour("OptionalGetElement", {optional}));
  }
}

/// The operand of a node that looks into an optional. Opset 18 also takes a plain value, or none.
std::string read_optional(Draft& draft, bool may_be_empty) {
  const std::string& kind = draft.choice("operand");
  if (kind == "absent") {
    Draft::require(may_be_empty);
    return "";
  }
  const bool empty = may_be_empty && kind != "plain" && draft.flag("empty");
  const auto [inputs, attributes] = read_held(draft, empty);
  if (kind == "plain") {
    return inputs.at(0);
  }
  const std::string optional = draft.neighbour("Optional", inputs, attributes);
  return kind == "identity" ? draft.neighbour("Identity", {optional}) : optional;
}

const bool registered = builders().add({
    {"sequence_empty", {sequence_knobs, build_sequence_empty}},
    {"sequence_construct", {sequence_knobs, build_sequence_construct}},
    {"sequence_insert", {sequence_knobs, build_sequence_insert}},
    {"sequence_erase",
     {sequence_knobs, [](Draft& draft) { show_subject(draft, subject_at_position(draft)); }}},
    {"sequence_at", {sequence_knobs, subject_at_position}},
    {"sequence_length",
     {sequence_knobs, [](Draft& draft) { draft.subject({read_sequence(draft, 0)}); }}},
    {"concat_from_sequence", {sequence_knobs, build_concat_from_sequence}},
    {"split_to_sequence", {sequence_knobs, build_split_to_sequence}},
    {"sequence_map", {sequence_map_knobs, build_sequence_map}},
    {"optional", {optional_knobs, build_optional}},
    {"optional_get_element",
     {optional_knobs,
      [](Draft& draft) { show_element(draft, draft.subject({read_optional(draft, false)})); }}},
    {"optional_has_element",
     {optional_knobs, [](Draft& draft) { draft.subject({read_optional(draft, true)}); }}},
});

}  // namespace
}  // namespace opsweep
