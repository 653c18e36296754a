#include <algorithm>

#include "conformance/cases/builders/axis_sets.h"

namespace opsweep {
namespace {

constexpr int64_t largest_amount = 1 << 24;

Knobs slice_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_set_knobs("axes", 3) +
         Knobs{Knob::number("cut_first", 1, 0, largest_amount, {0, 2, 17}),
               Knob::number("cut_last", 1, 0, largest_amount, {0, 3}),
               Knob::number("step", 1, 1, largest_amount, {2, 3, 7}),
               Knob::flag("backwards"),
               Knob::choice("bounds", {"from_start", "from_end", "beyond"}),
               Knob::flag("implicit_axes"),
               Knob::choice("index_type", {"int64", "int32"})};
}

/// A position that may lie just outside its axis, where it has only some spellings.
int64_t spell_bound(int64_t position, int64_t size, const std::string& kind, DType type) {
  if (position < 0) {
    return kind == "beyond" ? lowest_of(type) : -size - 1;
  }
  if (position == size) {
    return kind == "beyond" ? highest_of(type) : size;
  }
  return kind == "from_end" ? position - size : position;
}

void build_slice(Draft& draft) {
  Shape shape = read_shape(draft);
  draft.at_least("axes", 1);
  const std::vector<size_t> axes = read_axis_set(draft, "axes", shape.size());
  const bool has_steps = !draft.has_attribute("starts");
  const DType type = has_steps ? parse_dtype(draft.choice("index_type")).value() : DType::int64;
  const int64_t step = has_steps ? draft.number("step") * (draft.flag("backwards") ? -1 : 1) : 1;
  const std::string& kind = draft.choice("bounds");
  const int64_t first = draft.number("cut_first");
  const int64_t cut = kind == "beyond" ? 0 : draft.number("cut_last");
  std::vector<int64_t> starts;
  std::vector<int64_t> ends;
  const bool implicit = draft.flag("implicit_axes");
  for (size_t axis = 0; axis <= axes.back(); ++axis) {
    const bool is_cut = std::ranges::count(axes, axis) > 0;
    if (!is_cut && !implicit) {
      continue;
    }
    const int64_t size = shape[axis] =
        draft.at_least(dimension_knob(axis), is_cut ? first + cut + 1 : 1);
    const int64_t begin = is_cut ? first : 0;
    const int64_t end = is_cut ? size - cut : size;
    starts.push_back(spell_bound(step > 0 ? begin : size - 1 - begin, size, kind, type));
    ends.push_back(spell_bound(step > 0 ? end : size - 1 - end, size, kind, type));
  }
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes;
  pass_list(draft, "starts", starts, inputs, attributes, type);
  pass_list(draft, "ends", ends, inputs, attributes, type);
  if (!implicit) {
    pass_list(draft, "axes", spell_axes(draft, axes, shape.size()), inputs, attributes, type);
  }
  if (has_steps && (step != 1 || draft.flag("spell_defaults"))) {
    inputs.resize(4);
    pass_list(draft, "steps", std::vector(starts.size(), step), inputs, attributes, type);
  }
  draft.subject(inputs, attributes);
}

Knobs pad_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_set_knobs("axes", 3) +
         Knobs{Knob::choice("mode", {"constant", "reflect", "edge", "wrap"}),
               Knob::number("before", 1, -largest_amount, largest_amount, {-1, 0, 3, 17}),
               Knob::number("after", 2, -largest_amount, largest_amount, {-2, 0, 1, 5}),
               Knob::real("value", {"default", "0", "1.25", "-1"}),
               Knob::flag("list_axes"),
               Knob::flag("value_as_input"),
               Knob::unlisted("pads", WordForm::integers)};
}

/// As the operator lists them, for every axis or for the listed ones.
struct DraftPads {
  std::vector<int64_t> amounts;
  std::vector<size_t> listed_axes;
};

/// Every second axis from the end swaps its two pads, so that axes which were mixed up show.
/// Enlarges the shape where the pads need it.
DraftPads read_pads(Draft& draft, Shape& shape) {
  const std::string& mode = draft.choice("mode");
  const auto make_room = [&](size_t axis, int64_t before, int64_t after) {
    const int64_t removed = -std::min<int64_t>(before, 0) - std::min<int64_t>(after, 0);
    shape[axis] = draft.at_least(dimension_knob(axis),
                                 1 + (mode == "reflect" ? std::max(before, after) : removed));
  };
  // The standard does not say whether what is removed may still be repeated.
  const auto may_be = [&](int64_t least) { return least >= 0 || mode == "constant"; };
  if (const std::vector<int64_t> own = draft.own_list("pads"); !own.empty()) {
    Draft::require(own.size() == 2 * shape.size() && may_be(std::ranges::min(own)));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      make_room(axis, own[axis], own[shape.size() + axis]);
    }
    return {own};
  }
  const std::vector<size_t> axes = read_axis_set(draft, "axes", shape.size());
  const int64_t before = draft.number("before");
  const int64_t after = draft.number("after");
  Draft::require(may_be(std::min(before, after)));
  const bool lists_axes = draft.opset() >= 18 && !axes.empty() && draft.flag("list_axes");
  const size_t count = lists_axes ? axes.size() : shape.size();
  std::vector<int64_t> pads(2 * count);
  for (size_t i = 0; i < axes.size(); ++i) {
    make_room(axes[i], before, after);
    const bool swaps = (shape.size() - axes[i]) % 2 == 0;
    const size_t place = lists_axes ? i : axes[i];
    pads[place] = swaps ? after : before;
    pads[count + place] = swaps ? before : after;
  }
  return {pads, lists_axes ? axes : std::vector<size_t>()};
}

void build_pad(Draft& draft) {
  Shape shape = read_shape(draft);
  const std::string& mode = draft.choice("mode");
  const auto [pads, axes] = read_pads(draft, shape);
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes{{"mode", mode}};
  pass_list(draft, "pads", pads, inputs, attributes);
  // The default is zero, which a type of exponents alone does not have.
  const bool lacks_zero = traits_of(draft.real_dtype()).coding == Coding::power_of_two;
  if (mode == "constant" && (lacks_zero || draft.choice("value") != "default")) {
    const float value = lacks_zero ? 0.5F : std::stof(draft.choice("value"));
    if (draft.has_attribute("value")) {
      attributes["value"] = value;
    } else {
      Tensor filler = Tensor::of_reals(draft.real_dtype(), {}, {value});
      inputs.push_back(draft.flag("value_as_input") ? draft.known_input(std::move(filler))
                                                    : draft.literal(std::move(filler)));
    }
  }
  if (!axes.empty()) {
    inputs.resize(3);
    pass_list(draft, "axes", spell_axes(draft, axes, shape.size()), inputs, attributes);
  }
  draft.subject(inputs, without_defaults(draft, attributes));
}

Knobs expand_knobs(const Operator& /*op*/) {
  return shape_knobs() + axis_set_knobs("axes", 2) +
         Knobs{Knob::number("lower_rank", 0, 0, largest_rank, {1, 2, 4}),
               Knob::choice("spelling", {"sizes", "ones", "trailing"})};
}

/// The shape knobs give the output.
void build_expand(Draft& draft) {
  const Shape output = read_shape(draft);
  const std::string& spelling = draft.choice("spelling");
  const int64_t dropped = draft.at_most("lower_rank", std::ssize(output));
  Shape input = output;
  for (const size_t axis : read_axis_set(draft, "axes", output.size())) {
    input[axis] = 1;
  }
  Shape wanted = output;
  for (size_t axis = dropped; axis < output.size() && spelling != "sizes"; ++axis) {
    wanted[axis] = input[axis] == output[axis] ? 1 : output[axis];
  }
  while (spelling == "trailing" && dropped == 0 && wanted.size() > 1 && wanted[0] == 1) {
    wanted.erase(wanted.begin());
  }
  input.erase(input.begin(), input.begin() + dropped);
  draft.subject({draft.input(input), draft.literal(Tensor::of_list(wanted))});
}

Knobs tile_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_set_knobs("axes", 2) +
         Knobs{Knob::extent("repeats", 2, {1, 3, 9})};
}

void build_tile(Draft& draft) {
  const Shape shape = read_shape(draft);
  std::vector<int64_t> repeats(shape.size(), 1);
  for (const size_t axis : read_axis_set(draft, "axes", shape.size())) {
    repeats[axis] = draft.number("repeats");
  }
  draft.subject({draft.input(shape), draft.literal(Tensor::of_list(repeats))});
}

Knobs trilu_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 2) +
         Knobs{Knob::flag("upper", true),
               Knob::number("k", 0, -largest_amount, largest_amount, {1, -1, 2, 300, -300})};
}

void build_trilu(Draft& draft) {
  const int64_t k = draft.number("k");
  const std::string input = draft.input(read_shape(draft));
  draft.subject({input, k != 0 || draft.flag("spell_defaults")
                            ? draft.literal(Tensor::of_integers(DType::int64, {}, {k}))
                            : ""},
                without_defaults(draft, {{"upper", draft.number("upper")}}));
}

void build_reverse_sequence(Draft& draft) {
  const Shape shape = read_shape(draft);
  const int64_t time_axis = draft.number("batch_first");
  const auto lengths = [steps = shape[time_axis]](const TensorType& type, Random& random) {
    Tensor values(type);
    for (int64_t i = 0; i < values.size(); ++i) {
      values.set_integer(i, i == 0 ? steps : random.integer(1, steps));
    }
    return values;
  };
  const std::string input = draft.input(shape);
  draft.subject({input, draft.generated({DType::int64, {shape[1 - time_axis]}}, false, lengths)},
                without_defaults(draft, {{"time_axis", time_axis}, {"batch_axis", 1 - time_axis}}));
}

const bool registered = builders().add({
    {"slice", {slice_knobs, build_slice}},
    {"pad", {pad_knobs, build_pad}},
    {"expand", {expand_knobs, build_expand}},
    {"tile", {tile_knobs, build_tile}},
    {"trilu", {trilu_knobs, build_trilu}},
    {"reverse_sequence",
     {[](auto&) { return shape_knobs(3, 2) + Knobs{Knob::flag("batch_first")}; },
      build_reverse_sequence}},
});

}  // namespace
}  // namespace opsweep
