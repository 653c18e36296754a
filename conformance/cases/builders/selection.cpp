#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"

// Operators whose outputs have sizes that depend on the data.

namespace opsweep {
namespace {

/// Random floats are never zero and never repeat, so these operators get a few small integers.
std::string few_values(Draft& draft, const Shape& shape, int64_t most) {
  const int64_t least = is_unsigned(draft.real_dtype()) ? 0 : -most;
  return draft.generated(
      {draft.real_dtype(), shape}, false,
      elementwise_fill([=](int64_t, Random& random) { return random.integer(least, most); }));
}

void build_nonzero(Draft& draft) {
  const Shape shape = read_shape(draft);
  draft.subject({draft.flag("many_zeros") ? few_values(draft, shape, 1) : draft.input(shape)});
}

Knobs optional_axis_knobs() {
  return shape_knobs(3, 1) + axis_knobs(1) + Knobs{Knob::flag("flatten")};
}

void build_compress(Draft& draft) {
  const Shape shape = read_shape(draft);
  Attributes attributes;
  int64_t length = element_count(shape);
  if (!draft.flag("flatten")) {
    const SpelledAxis axis = read_axis(draft, shape.size());
    attributes["axis"] = axis.attribute;
    length = shape[axis.axis];
  }
  length = draft.flag("short_condition") ? ceil_div(length, 2) : length;
  const Fill condition = elementwise_fill(
      [=](int64_t i, Random& random) { return i == length - 1 || random.chance(0.5); });
  draft.subject({draft.input(shape), draft.generated({DType::boolean, {length}},
                                                     draft.flag("constant_condition"), condition)},
                attributes);
}

void build_unique(Draft& draft) {
  Draft::require(!draft.type().quantised);
  const Shape shape = read_shape(draft);
  Attributes attributes{{"sorted", draft.number("sorted")}};
  if (!draft.flag("flatten")) {
    attributes["axis"] = read_axis(draft, shape.size()).attribute;
  }
  draft.subject({few_values(draft, shape, draft.flag("flatten") ? 9 : 1)},
                without_defaults(draft, attributes), draft.number("outputs"));
}

Knobs suppression_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 1, {2, 3}),
          Knob::extent("classes", 2, {1, 5}),
          Knob::extent("boxes", 12, {1, 33, 200}),
          Knob::number("most_boxes", 8, 0, 1 << 24, {0, 1, 1000}),
          Knob::choice("iou_threshold", {"0.25", "default", "0.5", "1"}),
          Knob::choice("score_threshold", {"default", "0.5"}),
          Knob::flag("center_point_box")};
}

/// Corners on a coarse grid make every area exact, and no two scores are equal, so every correct
/// implementation keeps the same boxes.
void build_suppression(Draft& draft) {
  const int64_t batch = draft.number("batch");
  const int64_t boxes = draft.number("boxes");
  const Fill corners = elementwise_fill(
      [](int64_t, Random& random) { return static_cast<double>(random.integer(1, 16)) / 2; });
  const auto scores = [boxes](const TensorType& type, Random& random) {
    Tensor values(type);
    for (int64_t first = 0; first < values.size(); first += boxes) {
      const Shuffle order(boxes, random);
      for (int64_t i = 0; i < boxes; ++i) {
        values.set_real(first + i,
                        (static_cast<double>(order[i]) + 0.75) / static_cast<double>(boxes));
      }
    }
    return values;
  };
  const auto threshold = [&](const char* knob) {
    const std::string& value = draft.choice(knob);
    return value == "default"
               ? ""
               : draft.literal(Tensor::of_reals(DType::float32, {1}, {std::stod(value)}));
  };
  draft.subject(
      {draft.generated({DType::float32, {batch, boxes, 4}}, false, corners),
       draft.generated({DType::float32, {batch, draft.number("classes"), boxes}}, false, scores),
       draft.literal(Tensor::of_list({draft.number("most_boxes")})), threshold("iou_threshold"),
       threshold("score_threshold")},
      without_defaults(draft, {{"center_point_box", draft.number("center_point_box")}}));
}

const bool registered = builders().add({
    {"nonzero",
     {[](auto&) { return shape_knobs(4, 1) + Knobs{Knob::flag("many_zeros")}; }, build_nonzero}},
    {"compress",
     {[](auto&) {
        return optional_axis_knobs() +
               Knobs{Knob::flag("short_condition"), Knob::flag("constant_condition")};
      },
      build_compress}},
    {"unique",
     {[](auto&) {
        return optional_axis_knobs() +
               Knobs{Knob::flag("sorted", true), Knob::number("outputs", 4, 1, 4, {1, 2, 3})};
      },
      build_unique}},
    {"suppression", {suppression_knobs, build_suppression}},
});

}  // namespace
}  // namespace opsweep
