#include "conformance/builders/shapes.h"
#include "conformance/builders/windows.h"

namespace opsweep {
namespace {

Knobs conv_knobs(const Operator& /*op*/) {
  return Knobs{Knob::extent("channels", 3, {1, 4, 17, 33, 65}),
               Knob::extent("filters", 4, {1, 8, 17, 33, 65}),
               Knob::extent("groups", 1, {2, 8, 33}),
               Knob::flag("depthwise"),
               Knob::flag("bias", true),
               Knob::flag("constant_bias", true),
               Knob::flag("constant_weights", true),
               Knob::choice("next", {"none", "Relu", "Add", "AddRelu"})} +
         window_knobs();
}

/// `channels` and `filters` count one group's.
void build_conv(Draft& draft) {
  DraftWindow window = read_window(draft);
  const bool depthwise = draft.flag("depthwise");
  const int64_t groups = draft.at_least("groups", depthwise ? 2 : 1);
  const int64_t channels = depthwise ? 1 : draft.number("channels");
  const int64_t all_channels = element_count(Shape{groups, channels});
  const int64_t filters = element_count(Shape{groups, depthwise ? 1 : draft.number("filters")});
  const auto operand = [&](const char* constant_flag, const Shape& shape) {
    return draft.flag(constant_flag) ? draft.constant(shape) : draft.input(shape);
  };
  const std::vector<std::string> inputs{
      draft.input(window.shape({draft.number("batch"), all_channels}, &WindowAxis::input)),
      operand("constant_weights", window.shape({filters, channels}, &WindowAxis::kernel)),
      draft.flag("bias") ? operand("constant_bias", {filters}) : ""};
  window.attributes["group"] = groups;
  if (draft.flag("spell_defaults")) {
    window.attributes["kernel_shape"] = window.shape({}, &WindowAxis::kernel);
  }
  std::string result = draft.subject(inputs, without_defaults(draft, window.attributes));
  const std::string& next = draft.choice("next");
  if (next.starts_with("Add")) {
    result = draft.neighbour("Add", {result, draft.input(draft.shape_of(result))});
  }
  if (next.ends_with("Relu")) {
    draft.neighbour("Relu", {result});
  }
}

const bool registered = builders().add({{"convolution", {conv_knobs, build_conv}}});

}  // namespace
}  // namespace opsweep
