#include "conformance/cases/builders/products.h"
#include "conformance/cases/builders/shapes.h"
#include "conformance/cases/builders/windows.h"

namespace opsweep {
namespace {

Knobs group_knobs() {
  return {Knob::extent("channels", 3, {1, 4, 17, 33, 65}),
          Knob::extent("filters", 4, {1, 8, 17, 33, 65}), Knob::extent("groups", 1, {2, 8, 33}),
          Knob::flag("depthwise")};
}

Knobs layer_knobs() {
  return {Knob::flag("bias", true), Knob::flag("constant_bias", true),
          Knob::flag("constant_weights", true),
          Knob::choice("next", {"none", "Relu", "Add", "AddRelu"})};
}

DraftProduct read_groups(Draft& draft, DraftWindow window, bool transposed) {
  const bool depthwise = draft.flag("depthwise");
  const int64_t groups = draft.at_least("groups", depthwise ? 2 : 1);
  const int64_t channels = depthwise ? 1 : draft.number("channels");
  const int64_t filters = depthwise ? 1 : draft.number("filters");
  const int64_t all_channels = element_count(Shape{groups, channels});
  window.attributes["group"] = groups;
  if (draft.flag("spell_defaults")) {
    window.attributes["kernel_shape"] = window.shape({}, &WindowAxis::kernel);
  }
  return {window.shape({draft.number("batch"), all_channels}, &WindowAxis::input),
          window.shape(transposed ? Shape{all_channels, filters}
                                  : Shape{element_count(Shape{groups, filters}), channels},
                       &WindowAxis::kernel),
          without_defaults(draft, window.attributes)};
}

void build_layer(Draft& draft, const DraftProduct& product, int64_t filters) {
  const auto operand = [&](const char* constant_flag, const Shape& shape) {
    return draft.flag(constant_flag) ? draft.constant(shape) : draft.input(shape);
  };
  std::string result =
      draft.subject({draft.input(product.left), operand("constant_weights", product.right),
                     draft.flag("bias") ? operand("constant_bias", {filters}) : ""},
                    product.attributes);
  const std::string& next = draft.choice("next");
  if (next.starts_with("Add")) {
    result = draft.neighbour("Add", {result, draft.input(draft.shape_of(result))});
  }
  if (next.ends_with("Relu")) {
    draft.neighbour("Relu", {result});
  }
}

void build_conv(Draft& draft) {
  const DraftProduct product = read_convolution(draft);
  build_layer(draft, product, product.right[0]);
}

void build_conv_transpose(Draft& draft) {
  const DraftProduct product = read_groups(draft, read_transposed_window(draft), true);
  build_layer(draft, product, element_count(Shape{product.right[1], draft.number("groups")}));
}

const bool registered = builders().add({
    {"convolution",
     {[](auto&) { return group_knobs() + layer_knobs() + window_knobs(); }, build_conv}},
    {"transposed_convolution",
     {[](auto&) { return group_knobs() + layer_knobs() + transposed_window_knobs(); },
      build_conv_transpose}},
});

}  // namespace

Knobs convolution_knobs() { return group_knobs() + window_knobs(); }

DraftProduct read_convolution(Draft& draft) {
  return read_groups(draft, read_window(draft), false);
}

}  // namespace opsweep
