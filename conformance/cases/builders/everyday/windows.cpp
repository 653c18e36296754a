#include "conformance/cases/builders/everyday/windows.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/ops/resize.h"

namespace opsweep {
namespace {

bool is_transposed(const NodeView& layer) { return layer.node().op == "ConvTranspose"; }

void fit_pads(const WindowAxis& axis, const std::string& suffix, Fit& fit) {
  fit.set("pad" + suffix, std::max(axis.pad_begin, axis.pad_end));
  if (axis.pad_begin == axis.pad_end) {
    fit.set("skew" + suffix, "none");
  } else {
    Draft::require(axis.pad_end == 0 || axis.pad_end == axis.pad_begin + 1);
    fit.set("skew" + suffix, axis.pad_end == 0 ? "begin" : "end");
  }
}

void fit_pool(const NodeView& layer, Fit& fit) {
  fit.set_telling("channels", layer.shape(0)[1]);
  fit_window(layer, fit);
  for (const char* flag : {"ceil_mode", "count_include_pad", "p"}) {
    if (layer.find(flag) != nullptr) {
      fit.set(flag, layer.integer(flag));
    }
  }
  fit.set("indices", layer.output_count() > 1 ? 1 : 0);
}

/// The layer's own, or the one of fewest digits that takes one size to the other when the result is
/// rounded down.
std::string factor_between(const ResizeAxis& axis) {
  if (axis.scale_denominator == 1) {
    return fmt::format("{}", static_cast<float>(axis.scale()));
  }
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  double unit = 1;
  while (std::floor(input * std::ceil(output / input * unit) / unit) != output) {
    unit *= 10;
  }
  return fmt::format("{}", std::ceil(output / input * unit) / unit);
}

void fit_resize(const NodeView& layer, Fit& fit) {
  const Resizing resizing = resizing_of(layer);
  const std::span<const ResizeAxis> axes = resizing.axes;
  Draft::require(axes.size() >= 2 &&
                 std::ranges::all_of(axes.first(axes.size() - 2), &ResizeAxis::unchanged));
  fit.set_shape(layer.shape(0));
  fit.set("scale_h", factor_between(axes.end()[-2]));
  fit.set("scale_w", factor_between(axes.back()));
  fit.set("mode", resizing.mode);
  if (fit.op().family == "upsample") {
    return;
  }
  fit.prefer("by_sizes", layer.has_input(3) && layer.input(3).elements() > 0);
  fit.set("coordinates", resizing.coordinates);
  if (resizing.mode == "nearest") {
    fit.set("nearest_mode", resizing.nearest);
  } else if (resizing.mode == "cubic") {
    fit.set_real("cubic_coeff_a", layer.real("cubic_coeff_a"));
    fit.set("exclude_outside", layer.integer("exclude_outside"));
  }
  fit.set("antialias", layer.has("antialias") ? layer.integer("antialias") : 0);
}

template <bool FromDepth>
void fit_blocks(const NodeView& layer, Fit& fit) {
  const Shape& wide = FromDepth ? layer.output().shape : layer.shape(0);
  const Shape& deep = FromDepth ? layer.shape(0) : layer.output().shape;
  fit_image({wide[0], wide[1], deep[2], deep[3]}, fit);
  fit.copy_attributes(layer);
}

void fit_grid_sample(const NodeView& layer, Fit& fit) {
  fit_image(layer.shape(0), fit);
  fit.set_spare("output_height", layer.shape(1)[1]);
  fit.set_spare("output_width", layer.shape(1)[2]);
  const std::string& mode = layer.text("mode");
  fit.set("mode", mode.starts_with("bi") ? mode.substr(2) : mode);
  fit.set("padding_mode", layer.text("padding_mode"));
  fit.set("align_corners", layer.integer("align_corners"));
}

void fit_roi_align(const NodeView& layer, Fit& fit) {
  fit_image(layer.shape(0), fit);
  fit.set_spare("regions", layer.shape(1)[0]);
  fit.copy_attributes(layer);
  const char* coordinates = "coordinate_transformation_mode";
  if (layer.find(coordinates) != nullptr) {
    fit.set("coordinates", layer.text(coordinates));
  }
}

const bool registered = phrasings().add({
    {"convolution", {fit_convolution}},
    {"transposed_convolution", {fit_convolution}},
    {"convolution_of_codes", {fit_convolution, {"Conv"}}},
    {"pooling", {fit_pool}},
    {"resize", {fit_resize, {"Resize", "Upsample"}}},
    {"upsample", {fit_resize, {"Resize", "Upsample"}}},
    {"depth_to_space", {fit_blocks<true>}},
    {"space_to_depth", {fit_blocks<false>}},
    {"grid_sample", {fit_grid_sample}},
    {"roi_align", {fit_roi_align}},
});

}  // namespace

Window window_of_layer(const NodeView& layer) {
  return is_transposed(layer) ? transposed_window_of(layer) : window_of(layer);
}

Groups groups_of(const NodeView& layer) {
  const int64_t count = layer.integer("group");
  return {count, layer.shape(0)[1] / count, layer.output().shape[1] / count};
}

void fit_image(const Shape& image, Fit& fit) {
  Draft::require(image.size() == 3 || image.size() == 4);
  fit.set_spare("batch", image[0]);
  fit.set_telling("channels", image[1]);
  fit.set_spare("height", image.size() == 4 ? image[2] : 1);
  fit.set_spare("width", image.back());
}

void fit_window(const NodeView& layer, Fit& fit) {
  constexpr std::array size_knobs{"depth", "height", "width"};
  const Window window = window_of_layer(layer);
  Draft::require(window.size() <= size_knobs.size());
  const bool by_rule =
      layer.text("auto_pad") != "NOTSET" && fit.op().attribute("auto_pad", newest_opset) != nullptr;
  fit.set("auto_pad", by_rule ? layer.text("auto_pad") : "NOTSET");
  fit.set("axes", std::ssize(window));
  fit.set_spare("batch", layer.shape(0)[0]);
  for (size_t i = 0; i < window.size(); ++i) {
    const std::string size = size_knobs.at(size_knobs.size() - window.size() + i);
    const std::string suffix{'_', size[0]};
    fit.set_spare(size, window[i].input);
    fit.set("kernel" + suffix, window[i].kernel);
    fit.set("stride" + suffix, window[i].stride);
    fit.set("dilation" + suffix, window[i].dilation);
    if (!by_rule) {
      fit_pads(window[i], suffix, fit);
    }
    if (layer.has("output_padding") && layer.integers("output_padding")[i] > 0) {
      fit.set("output_padding" + suffix, layer.integers("output_padding")[i]);
    }
  }
}

void fit_convolution(const NodeView& layer, Fit& fit) {
  const Groups groups = groups_of(layer);
  fit_window(layer, fit);
  if (groups.count > 1) {
    fit.set_telling("groups", groups.count);
  } else {
    fit.set("groups", 1);
  }
  const bool is_depthwise = groups.count > 1 && groups.channels == 1 && groups.filters == 1;
  if (is_depthwise && fit.has("depthwise")) {
    fit.set("depthwise", 1);
  } else {
    fit.set_telling("channels", groups.channels);
    fit.set_telling("filters", groups.filters);
  }
  fit.prefer("bias", layer.has_input(2));
  fit.prefer("bias_term", layer.has_input(2));
  fit.prefer("spell_defaults", layer.has("kernel_shape"));
}

}  // namespace opsweep
