#include <algorithm>

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"
#include "conformance/cases/builders/windows.h"

namespace opsweep {
namespace {

Knob channel_knob() { return Knob::extent("channels", 3, {1, 17, 33, 65}); }
Knob exponent_knob() { return Knob::number("p", 2, 1, 8, {1, 3}); }

Knobs pool_knobs(const Operator& /*op*/) {
  return Knobs{channel_knob(),
               exponent_knob(),
               Knob::flag("ceil_mode"),
               Knob::flag("count_include_pad"),
               Knob::flag("storage_order"),
               Knob::flag("indices")} +
         window_knobs();
}

/// Whether some window lies wholly in the padding, where a maximum has no defined value.
bool has_empty_window(const WindowAxis& axis) {
  return std::max(axis.pad_begin, axis.pad_end) >= axis.kernel ||
         (axis.dilation > axis.input && axis.pad_begin > 0);
}

void build_pool(Draft& draft) {
  DraftWindow window = read_window(draft);
  Attributes& attributes = window.attributes;
  attributes["kernel_shape"] = window.shape({}, &WindowAxis::kernel);
  // An average of nothing is not a number, which no code stands for.
  if (draft.has_attribute("count_include_pad") &&
      std::ranges::any_of(window.axes, has_empty_window)) {
    draft.at_least("count_include_pad", 1);
  }
  for (const char* flag : {"ceil_mode", "count_include_pad", "storage_order", "p"}) {
    // Versions of the standard disagree on ceil_mode beside auto_pad.
    if (draft.has_attribute(flag) &&
        (flag != std::string_view("ceil_mode") || !attributes.contains("auto_pad"))) {
      attributes[flag] = draft.number(flag);
    }
  }
  const bool indices = draft.has_attribute("storage_order") && draft.flag("indices");
  draft.subject({draft.input(window.shape({draft.number("batch"), draft.number("channels")},
                                          &WindowAxis::input))},
                without_defaults(draft, attributes), indices ? 2 : 1);
  const bool rounds_up = attributes.contains("ceil_mode") && draft.flag("ceil_mode");
  for (const WindowAxis& axis : window_of(draft.subject_view())) {
    // Before opset 22 the standard keeps a last window that starts in the padding; runtimes drop
    // it.
    const int64_t room = axis.input + axis.pad_begin + axis.pad_end - axis.span();
    Draft::require(!rounds_up || draft.opset() >= 22 ||
                   axis.output == ceil_div(room, axis.stride) + 1);
    if (has_empty_window(axis)) {
      draft.mark_unusual();
    }
  }
}

void build_global_pool(Draft& draft) {
  draft.subject({draft.input(read_shape(draft))},
                draft.has_attribute("p") ? without_defaults(draft, {{"p", draft.number("p")}})
                                         : Attributes{});
}

Knobs unpool_knobs(const Operator& /*op*/) {
  return Knobs{channel_knob(), Knob::flag("output_shape")} + transposed_window_knobs();
}

/// Each plane's indices differ, since two that are equal leave their element undefined.
void build_unpool(Draft& draft) {
  DraftWindow window = read_transposed_window(draft);
  window.attributes["kernel_shape"] = window.shape({}, &WindowAxis::kernel);
  const Shape leading{draft.number("batch"), draft.number("channels")};
  const Shape shape = window.shape(leading, &WindowAxis::input);
  const int64_t inputs = element_count(window.shape({}, &WindowAxis::input));
  const int64_t outputs = element_count(window.shape({}, &WindowAxis::output));
  Draft::require(inputs <= outputs);
  const auto indices = [=](const TensorType& type, Random& random) {
    Tensor values(type);
    for (int64_t plane = 0; plane < values.size() / inputs; ++plane) {
      const Shuffle order(outputs, random);
      for (int64_t i = 0; i < inputs; ++i) {
        values.set_integer(plane * inputs + i, plane * outputs + order[i]);
      }
    }
    return values;
  };
  draft.subject({draft.input(shape), draft.generated({DType::int64, shape}, false, indices),
                 draft.flag("output_shape")
                     ? draft.literal(Tensor::of_list(output_shape(leading, window.axes)))
                     : ""},
                window.attributes);
}

const bool registered = builders().add({
    {"pooling", {pool_knobs, build_pool}},
    {"global_pooling",
     {[](auto&) { return shape_knobs(4, 3) + Knobs{exponent_knob()}; }, build_global_pool}},
    {"unpooling", {unpool_knobs, build_unpool}},
});

}  // namespace
}  // namespace opsweep
