#include <algorithm>
#include <numeric>

#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs part_knobs() {
  return shape_knobs(4, 1) + axis_knobs(1) + Knobs{Knob::number("parts", 2, 1, 64, {1, 3, 5, 9})};
}

Knobs concat_knobs(const Operator& /*op*/) {
  return part_knobs() + Knobs{Knob::extent("last_length", 2, {1, 17, 32}),
                              Knob::flag("constant_last"),
                              Knob::unlisted("lengths", WordForm::integers)};
}

/// The dimension knob on the axis gives the length of all the parts but the last.
std::vector<int64_t> read_concat_lengths(Draft& draft, int64_t usual) {
  std::vector<int64_t> lengths = draft.own_list("lengths");
  if (lengths.empty()) {
    lengths.assign(draft.number("parts"), usual);
    if (lengths.size() > 1) {
      lengths.back() = draft.number("last_length");
    }
  }
  Draft::require(std::ranges::min(lengths) > 0);
  return lengths;
}

void build_concat(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const std::vector<int64_t> lengths = read_concat_lengths(draft, shape[axis.axis]);
  std::vector<std::string> inputs;
  for (const int64_t length : lengths) {
    shape[axis.axis] = length;
    const bool is_last = !inputs.empty() && inputs.size() + 1 == lengths.size();
    inputs.push_back(is_last && draft.flag("constant_last") ? draft.constant(shape)
                                                            : draft.input(shape));
  }
  draft.subject(inputs, {{"axis", axis.attribute}});
}

Knobs split_knobs(const Operator& /*op*/) {
  return part_knobs() +
         Knobs{Knob::choice("lengths", {"implicit", "equal", "halving", "first_longer"},
                            WordForm::integers)};
}

std::vector<int64_t> read_split_lengths(Draft& draft, int64_t last) {
  if (std::vector<int64_t> own = draft.own_list("lengths"); !own.empty()) {
    Draft::require(std::ranges::min(own) > 0);
    return own;
  }
  const std::string& kind = draft.choice("lengths");
  std::vector<int64_t> lengths(draft.number("parts"), last);
  if (kind == "halving" && lengths.size() > 1) {
    lengths[0] *= std::ssize(lengths) - 1;
  } else if (kind == "first_longer") {
    lengths[0] += std::ssize(lengths);
  }
  return lengths;
}

/// The dimension knob on the axis gives the length of the last part.
void build_split(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const std::vector<int64_t> lengths = read_split_lengths(draft, shape[axis.axis]);
  shape[axis.axis] = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes{{"axis", axis.attribute}};
  if (draft.choice("lengths") == "implicit") {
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
