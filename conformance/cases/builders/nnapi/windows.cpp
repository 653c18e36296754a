#include "conformance/cases/builders/nnapi/operation.h"
#include "core/ops/window.h"

namespace opsweep::nnapi {
namespace {

constexpr int64_t largest_setting = 1 << 20;

Knobs window_knobs() {
  Knobs knobs = image_knobs();
  for (const std::string suffix : {"_h", "_w"}) {
    knobs = knobs + Knobs{Knob::extent("kernel" + suffix, 3, {1, 2, 5, 13}),
                          Knob::number("stride" + suffix, 1, 1, largest_setting, {2, 3, 4}),
                          Knob::number("dilation" + suffix, 1, 1, largest_setting, {2, 3})};
  }
  for (const char* side : {"pad_top", "pad_left", "pad_bottom", "pad_right"}) {
    knobs.push_back(Knob::number(side, 0, 0, largest_setting, {1, 2, 4}));
  }
  return knobs;
}

bool is_transposed(const Draft& draft) { return draft.has_attribute("output_size"); }

/// Enlarges the input where the kernel would not fit, or a stride would never be taken.
WindowAxis read_window_axis(Draft& draft, bool vertical) {
  const std::string suffix = vertical ? "_h" : "_w";
  WindowAxis axis{.kernel = draft.at_most("kernel" + suffix, largest_setting),
                  .stride = draft.number("stride" + suffix)};
  if (draft.has_attribute("dilations")) {
    axis.dilation = draft.number("dilation" + suffix);
  }
  const std::string& padding = draft.choice("padding");
  if (padding == "explicit") {
    axis.pad_begin = draft.number(vertical ? "pad_top" : "pad_left");
    axis.pad_end = draft.number(vertical ? "pad_bottom" : "pad_right");
  }
  const int64_t covered = axis.span() + (axis.stride > 1 ? axis.stride : 0);
  const bool must_fit = padding != "same" && !is_transposed(draft);
  axis.input = draft.at_least(vertical ? "height" : "width",
                              must_fit ? covered - axis.pad_begin - axis.pad_end : 1);
  return axis;
}

/// Of a transposed convolution: a size that the forward one would take to the input's.
int64_t output_size(Draft& draft, const WindowAxis& axis) {
  const int64_t least =
      (axis.input - 1) * axis.stride + (draft.choice("padding") == "same" ? 1 : axis.kernel);
  return least + std::max<int64_t>(axis.stride - 1 - draft.number("shortfall"), 0);
}

Attributes attributes_of(Draft& draft, const WindowAxis& h, const WindowAxis& w) {
  Attributes attributes{{"strides", Shape{h.stride, w.stride}}};
  if (draft.has_attribute("dilations")) {
    attributes["dilations"] = Shape{h.dilation, w.dilation};
  }
  if (draft.choice("padding") == "explicit") {
    attributes["pads"] = Shape{h.pad_begin, w.pad_begin, h.pad_end, w.pad_end};
  } else if (is_transposed(draft)) {
    attributes["output_size"] = Shape{output_size(draft, h), output_size(draft, w)};
  }
  return attributes;
}

void build_pool(Draft& draft) {
  const WindowAxis h = read_window_axis(draft, true);
  const WindowAxis w = read_window_axis(draft, false);
  Attributes attributes = attributes_of(draft, h, w);
  attributes["filter"] = Shape{h.kernel, w.kernel};
  add_operation(
      draft,
      {image_input(draft, {draft.number("batch"), draft.number("channels"), h.input, w.input})},
      attributes);
}

Knobs weights_knobs() {
  return {Knob::extent("filters", 4, {1, 8, 17, 33, 65}),
          Knob::choice("weights", {"usual", "asymmetric", "per_channel", "input"})};
}

/// Converters give uint8 models weights with a zero point, and int8 models symmetric ones.
std::string weights_operand(Draft& draft, const Shape& shape, bool usually_per_channel) {
  const std::string& kind = draft.choice("weights");
  std::string name = kind == "input" ? draft.input(shape) : draft.constant(shape);
  const bool is_signed = draft.type().quantised && draft.type().dtype == DType::int8;
  Draft::require(kind != "asymmetric" || is_signed);
  Draft::require(kind != "per_channel" ||
                 (draft.type().quantised && !(is_signed && usually_per_channel)));
  if (kind == "per_channel" || (is_signed && kind != "asymmetric")) {
    draft.encode(name,
                 {.dtype = DType::int8,
                  .per_channel = kind == "per_channel" || (kind == "usual" && usually_per_channel),
                  .symmetric = true});
  }
  return name;
}

/// NNAPI's bias is always a constant. TFLite's may also be an input, or absent.
using BiasOperand = std::string (*)(Draft&, int64_t filters);

std::string constant_bias(Draft& draft, int64_t filters) { return draft.constant({filters}); }

Knobs bias_knobs() { return {Knob::choice("bias", {"constant", "input", "none"})}; }

std::string any_bias(Draft& draft, int64_t filters) {
  const std::string& kind = draft.choice("bias");
  return kind == "none" ? "" : kind == "input" ? draft.input({filters}) : draft.constant({filters});
}

Knobs convolution_knobs() {
  return window_knobs() + weights_knobs() +
         Knobs{Knob::extent("groups", 2, {1, 3, 8}), Knob::number("multiplier", 1, 1, 1024, {2, 3}),
               Knob::number("shortfall", 0, 0, largest_setting, {1, 3})};
}

/// `channels` and `filters` count one group's.
template <BiasOperand bias>
void build_convolution(Draft& draft) {
  const WindowAxis h = read_window_axis(draft, true);
  const WindowAxis w = read_window_axis(draft, false);
  Attributes attributes = attributes_of(draft, h, w);
  const bool depthwise = draft.row().op == "nnapi.DEPTHWISE_CONV_2D";
  const int64_t groups = draft.has_attribute("groups") ? draft.number("groups") : 1;
  if (draft.has_attribute("groups")) {
    attributes["groups"] = groups;
  }
  const int64_t channels = draft.number("channels");
  const int64_t filters = element_count(depthwise ? Shape{channels, draft.number("multiplier")}
                                                  : Shape{groups, draft.number("filters")});
  const Shape filter = depthwise ? Shape{1, h.kernel, w.kernel, filters}
                                 : Shape{filters, h.kernel, w.kernel, channels};
  const Shape image{draft.number("batch"), element_count(Shape{groups, channels}), h.input,
                    w.input};
  add_operation(
      draft,
      {image_input(draft, image), weights_operand(draft, filter, true), bias(draft, filters)},
      attributes);
}

Knobs fully_connected_knobs() {
  return shape_knobs(2, 2) + weights_knobs() +
         Knobs{Knob::number("row_axes", 1, 1, largest_rank, {2, 3})};
}

/// A row spans the input's last `row_axes` axes.
template <BiasOperand bias>
void build_fully_connected(Draft& draft) {
  const Shape shape = read_shape(draft);
  const int64_t length = element_count(
      shape, shape.size() - draft.at_most("row_axes", std::ssize(shape)), shape.size());
  const int64_t filters = draft.number("filters");
  add_operation(draft, {draft.input(shape), weights_operand(draft, {filters, length}, false),
                        bias(draft, filters)});
}

void build_batch_mat_mul(Draft& draft) {
  Shape a = read_shape(draft);
  Shape b = a;
  b.end()[-2] = a.back();
  b.back() = draft.number("columns");
  for (const auto& [shape, adjoint] : {std::pair(&a, "adj_x"), std::pair(&b, "adj_y")}) {
    if (draft.flag(adjoint)) {
      std::swap(shape->end()[-1], shape->end()[-2]);
    }
  }
  add_operation(draft,
                {draft.input(a), draft.flag("constant_b") ? draft.constant(b) : draft.input(b)});
}

const bool registered =
    define_builder("pool", window_knobs(), build_pool) &&
    define_builder("convolution", convolution_knobs(), build_convolution<constant_bias>) &&
    define_builder("convolution_with_any_bias", convolution_knobs() + bias_knobs(),
                   build_convolution<any_bias>) &&
    define_builder("FULLY_CONNECTED", fully_connected_knobs(),
                   build_fully_connected<constant_bias>) &&
    define_builder("FULLY_CONNECTED_with_any_bias", fully_connected_knobs() + bias_knobs(),
                   build_fully_connected<any_bias>) &&
    define_builder("BATCH_MATMUL",
                   shape_knobs(3, 2) +
                       Knobs{Knob::extent("columns", 5, {1, 17, 33}), Knob::flag("constant_b")},
                   build_batch_mat_mul);

}  // namespace
}  // namespace opsweep::nnapi
