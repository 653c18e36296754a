#include "conformance/cases/builders/structures/body.h"

#include "conformance/cases/case_space.h"

namespace opsweep {

std::string BodyDraft::input(const std::string& name, TensorType type) {
  body_.values[name].type = std::move(type);
  return body_.inputs.emplace_back(name);
}

std::string BodyDraft::add_named(const std::string& stem, const std::string& op,
                                 std::vector<std::string> inputs, Attributes attributes) {
  std::string name = body_.unused_name(prefix_ + "_" + stem);
  Node node{name, op, std::move(inputs), {name}, std::move(attributes)};
  Graph scope{.opset = draft_.opset()};
  for (const std::string& read : node.reads()) {
    scope.values[read] = (body_.values.contains(read) ? body_ : draft_.graph()).value(read);
  }
  body_.values[name].type = infer_outputs({scope, node}).at(0);
  body_.nodes.push_back(std::move(node));
  return name;
}

std::string BodyDraft::add(const std::string& op, std::vector<std::string> inputs,
                           Attributes attributes) {
  return add_named(op, op, std::move(inputs), std::move(attributes));
}

void BodyDraft::give_copy(const std::string& name) {
  give(add_named(name, "Identity", {name}, {}));
}

bool departs_from_initial(const Draft& draft) {
  const Knobs knobs = knobs_of(draft.target(), draft.row());
  for (size_t i = CaseSpace::common_knobs; i < knobs.size(); ++i) {
    if (draft.read_knobs()[i] && draft.params()[i] != knobs[i].initial) {
      return true;
    }
  }
  return false;
}

std::string fed_scalar(Draft& draft, DType dtype, int64_t value) {
  return draft.generated({dtype}, false, [value](const TensorType& type, Random&) {
    return Tensor::of_integers(type.dtype, {}, {value});
  });
}

std::string given_scalar(Draft& draft, DType dtype, int64_t value, bool fed) {
  return fed ? fed_scalar(draft, dtype, value)
             : draft.literal(Tensor::of_integers(dtype, {}, {value}));
}

std::string drafted_sequence(Draft& draft, Shape shape, int64_t length, bool unlike, size_t axis) {
  Draft::require(!unlike || axis < shape.size());
  if (length == 0) {
    return draft.neighbour("SequenceEmpty", {},
                           {{"dtype", traits_of(draft.real_dtype()).onnx_number}});
  }
  std::vector<std::string> items;
  for (int64_t i = 0; i < length; ++i) {
    items.push_back(draft.input(shape));
    if (unlike) {
      ++shape[axis];
    }
  }
  return draft.neighbour("SequenceConstruct", items);
}

void show_sequence(Draft& draft, const std::string& sequence, size_t axis) {
  const TensorType type = draft.graph().value(sequence).type;
  draft.neighbour("SequenceLength", {sequence});
  if (type.sequence_length == 0) {
    return;
  }
  for (const int64_t position : {0, -1}) {
    draft.neighbour("SequenceAt", {sequence, given_scalar(draft, DType::int64, position, false)});
  }
  draft.neighbour("ConcatFromSequence", {sequence},
                  {{"axis", static_cast<int64_t>(axis)}, {"new_axis", type.shape.empty() ? 1 : 0}});
}

}  // namespace opsweep
