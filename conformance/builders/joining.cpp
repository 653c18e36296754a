#include "conformance/builders/shapes.h"

namespace opsweep {
namespace {

Knobs part_knobs() {
  return shape_knobs(4, 1) + axis_knobs(1) + Knobs{Knob::number("parts", 2, 1, 64, {1, 3, 5, 9})};
}

Knobs concat_knobs(const Operator& /*op*/) {
  return part_knobs() +
         Knobs{Knob::extent("last_length", 2, {1, 17, 32}), Knob::flag("constant_last")};
}

void build_concat(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  std::vector<std::string> inputs{draft.input(shape)};
  while (std::ssize(inputs) < draft.number("parts")) {
    const bool is_last = std::ssize(inputs) + 1 == draft.number("parts");
    shape[axis.axis] = is_last ? draft.number("last_length") : shape[axis.axis];
    inputs.push_back(is_last && draft.flag("constant_last") ? draft.constant(shape)
                                                            : draft.input(shape));
  }
  draft.subject(inputs, {{"axis", axis.attribute}});
}

Knobs split_knobs(const Operator& /*op*/) {
  return part_knobs() +
         Knobs{Knob::choice("lengths", {"implicit", "equal", "halving", "first_longer"})};
}

/// The dimension knob on the axis gives the length of the last part.
void build_split(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const std::string& kind = draft.choice("lengths");
  std::vector<int64_t> lengths(draft.number("parts"), shape[axis.axis]);
  if (kind == "halving" && lengths.size() > 1) {
    lengths[0] *= std::ssize(lengths) - 1;
  } else if (kind == "first_longer") {
    lengths[0] += std::ssize(lengths);
  }
  shape[axis.axis] = lengths[0] + (std::ssize(lengths) - 1) * lengths.back();
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes{{"axis", axis.attribute}};
  if (kind == "implicit") {
    if (draft.has_attribute("num_outputs")) {
      attributes["num_outputs"] = std::ssize(lengths);
    }
  } else if (draft.has_attribute("split")) {
    attributes["split"] = lengths;
  } else {
    inputs.push_back(draft.literal(Tensor::of_list(lengths)));
  }
  draft.subject(inputs, without_defaults(draft, attributes), lengths.size());
}

const bool registered = builders().add({
    {"concat", {concat_knobs, build_concat}},
    {"split", {split_knobs, build_split}},
});

}  // namespace
}  // namespace opsweep
