#include "core/ops/resize.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opsweep {
namespace {

bool has_values(const NodeView& node, size_t input) {
  return node.has_input(input) && node.input(input).elements() > 0;
}

std::vector<size_t> listed_axes(const NodeView& node) {
  std::vector<size_t> axes(node.rank(0));
  std::iota(axes.begin(), axes.end(), 0);
  if (node.has("axes")) {
    axes.clear();
    for (const int64_t axis : node.integers("axes")) {
      axes.push_back(node.normalised_axis(axis, node.rank(0)));
    }
  }
  return axes;
}

void apply_scales(const NodeView& node, const std::vector<double>& scales, Resizing& resizing) {
  const std::vector<size_t> listed = listed_axes(node);
  node.require(scales.size() == listed.size(), "needs {} scales, not {}", listed.size(),
               scales.size());
  for (size_t i = 0; i < listed.size(); ++i) {
    ResizeAxis& axis = resizing.axes[listed[i]];
    const double size = static_cast<double>(axis.input) * scales[i];
    node.require(scales[i] > 0 && size <= max_elements, "scale {} is out of range", scales[i]);
    axis.scale_numerator = scales[i];
    // ONNX multiplies in float32, so 0.7 × 10 gives 7 although float32's 0.7 is below 0.7.
    axis.output = static_cast<int64_t>(size < 0x1p24 ? static_cast<float>(size) : size);
  }
}

void apply_sizes(const NodeView& node, const std::vector<int64_t>& sizes, Resizing& resizing) {
  const std::vector<size_t> listed = listed_axes(node);
  node.require(sizes.size() == listed.size(), "needs {} sizes, not {}", listed.size(),
               sizes.size());
  element_count(sizes);  // throws for a size that is negative or overflows
  std::vector<ResizeAxis> stretched;
  for (size_t i = 0; i < listed.size(); ++i) {
    ResizeAxis& axis = resizing.axes[listed[i]];
    node.require(axis.input > 0, "cannot resize an empty axis");
    axis.output = sizes[i];
    axis.scale_numerator = static_cast<double>(sizes[i]);
    axis.scale_denominator = static_cast<double>(axis.input);
    stretched.push_back(axis);
  }
  const std::string policy = node.opset() < 18 ? "stretch" : node.text("keep_aspect_ratio_policy");
  if (policy == "stretch" || listed.empty()) {
    return;
  }
  const auto [least, most] = std::ranges::minmax(stretched, {}, &ResizeAxis::scale);
  const ResizeAxis& leader = policy == "not_larger" ? least : most;
  for (const size_t index : listed) {
    ResizeAxis& axis = resizing.axes[index];
    axis.scale_numerator = leader.scale_numerator;
    axis.scale_denominator = leader.scale_denominator;
    axis.output = std::llround(static_cast<double>(axis.input) * axis.scale());
  }
}

void apply_roi(const NodeView& node, Resizing& resizing) {
  const std::vector<size_t> listed = listed_axes(node);
  const std::vector<double> roi = node.data(1).reals();
  node.require(roi.size() == 2 * listed.size(), "roi needs {} values, not {}", 2 * listed.size(),
               roi.size());
  node.require(std::ranges::all_of(roi, [](double bound) { return std::isfinite(bound); }),
               "roi must be finite");
  for (size_t i = 0; i < listed.size(); ++i) {
    resizing.axes[listed[i]].roi_begin = roi[i];
    resizing.axes[listed[i]].roi_end = roi[listed.size() + i];
  }
}

OutputTypes infer_resize(const NodeView& node) {
  Shape shape;
  for (const ResizeAxis& axis : resizing_of(node).axes) {
    shape.push_back(axis.output);
  }
  return with_shape(node, shape);
}

bool is_upsample(const NodeView& node) { return node.node().op == "Upsample"; }

/// Upsample and the first Resize have only scales and a mode.
bool is_early(const NodeView& node) { return node.opset() < 11 || is_upsample(node); }

std::vector<double> upsample_scales(const NodeView& node) {
  if (node.opset() < 7) {
    return {1, 1, node.real("height_scale"), node.real("width_scale")};
  }
  return node.opset() < 9
             ? std::vector<double>(node.reals("scales").begin(), node.reals("scales").end())
             : node.data(1).reals();
}

OutputTypes infer_upsample(const NodeView& node) {
  for (const double scale : upsample_scales(node)) {
    node.require(scale >= 1, "scale {} is below 1", scale);
  }
  return infer_resize(node);
}

/// Upsample becomes Resize, since every opset that a graph is raised to has deprecated it.
std::vector<Node> upgrade_resize(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  const Resizing resizing = resizing_of(node);
  if (is_upsample(node)) {
    const std::vector<double> scales = upsample_scales(node);
    upgraded.op = "Resize";
    upgraded.attributes = {{"mode", resizing.mode}};
    if (!node.has_input(1)) {
      upgraded.inputs.push_back(
          into.add_constant("scales", Tensor::of_reals(DType::float32, {node.rank(0)}, scales)));
    }
  }
  if (is_early(node) && into.opset >= 11) {
    upgraded.inputs.insert(upgraded.inputs.begin() + 1,
                           into.add_constant("roi", Tensor({DType::float32, {0}})));
    upgraded.attributes["coordinate_transformation_mode"] = resizing.coordinates;
    upgraded.attributes["nearest_mode"] = resizing.nearest;
  } else if (into.opset >= 13 && has_values(node, 3)) {
    upgraded.inputs[2].clear();
  }
  return {upgraded};
}

FeatureValue scale_from_end(const NodeView& node, size_t position) {
  const std::vector<ResizeAxis> axes = resizing_of(node).axes;
  return axes.size() >= 2 + position ? axes[axes.size() - position].scale() : FeatureValue();
}

FeatureValue only_spatial(const NodeView& node) {
  const std::vector<ResizeAxis> axes = resizing_of(node).axes;
  return axes.size() >= 2 && axes[0].unchanged() && axes[1].unchanged();
}

FeatureValue roi_on_pixels(const NodeView& node) {
  return std::ranges::all_of(resizing_of(node).axes, [](const ResizeAxis& axis) {
    // In float32, the type that a roi is written in.
    const auto begin = static_cast<float>(axis.roi_begin * static_cast<double>(axis.input - 1));
    const auto end = static_cast<float>(axis.roi_end * static_cast<double>(axis.input - 1));
    return begin == std::floor(begin) && end == std::floor(end);
  });
}

std::vector<Feature> resize_features() {
  return {
      {"scale.h", "the scale along H", [](auto& node) { return scale_from_end(node, 2); }, 0},
      {"scale.w", "the scale along W", [](auto& node) { return scale_from_end(node, 1); }, 0},
      {"only_spatial", "the first two axes are neither scaled nor cropped", only_spatial},
      {"coordinates", "coordinate_transformation_mode; asymmetric before opset 11",
       [](auto& node) { return resizing_of(node).coordinates; }},
      {"roi_on_pixels", "the roi's edges lie on whole pixels", roi_on_pixels},
  };
}

std::vector<AttributeSpec> resize_attributes() {
  const auto coordinates = [](std::vector<std::string> extra, int since, int until) {
    extra.insert(extra.begin(), {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric",
                                 "tf_crop_and_resize"});
    return AttributeSpec{"coordinate_transformation_mode", "half_pixel", extra, since, until};
  };
  return {
      {"mode", "nearest", {"nearest", "linear"}, 1, 10},
      {"mode", "nearest", {"nearest", "linear", "cubic"}, 11},
      coordinates({"tf_half_pixel_for_nn"}, 11, 12),
      coordinates({}, 13, 18),
      coordinates({"half_pixel_symmetric"}, 19, newest_opset),
      {"nearest_mode",
       "round_prefer_floor",
       {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"},
       11},
      {.name = "cubic_coeff_a", .initial = -0.75F, .since = 11},
      {.name = "exclude_outside", .initial = 0, .since = 11},
      {.name = "extrapolation_value", .initial = 0.0F, .since = 11},
      {.name = "antialias", .initial = 0, .since = 18},
      {.name = "axes", .since = 18},
      {"keep_aspect_ratio_policy", "stretch", {"stretch", "not_larger", "not_smaller"}, 18},
  };
}

const bool registered = operators().add({
    {"Resize",
     {.family = "resize",
      .versions = {10, 11, 13, 18, 19},
      // At opset 10 the second input holds the scales.
      .operands = {{"input"},
                   {"roi", OperandKind::parameter, Arity::optional},
                   {"scales", OperandKind::parameter, Arity::optional, 11},
                   {"sizes", OperandKind::parameter, Arity::optional, 11}},
      .attributes = resize_attributes(),
      .types = {{types::classic}, {types::bfloat, 13}},
      .infer = infer_resize,
      .effect = Effect::selects,
      .features = resize_features(),
      .upgrade = upgrade_resize}},
    {"Upsample",
     {.family = "upsample",
      .versions = {1, 7, 9, 10},
      .operands = {{"input"}, {"scales", OperandKind::parameter, Arity::required, 9}},
      .attributes = {{"mode", "nearest", {"nearest", "bilinear"}, 1, 6},
                     {"mode", "nearest", {"nearest", "linear"}, 7},
                     {.name = "height_scale", .until = 6},
                     {.name = "width_scale", .until = 6},
                     {.name = "scales", .since = 7, .until = 8}},
      .types = {{types::ieee | types::indices | types::boolean}, {types::classic, 7}},
      .infer = infer_upsample,
      .effect = Effect::selects,
      .features = resize_features(),
      .upgrade = upgrade_resize}},
});

}  // namespace

Resizing resizing_of(const NodeView& node) {
  Resizing resizing{.mode = node.text("mode"), .coordinates = "asymmetric", .nearest = "floor"};
  for (const int64_t size : node.shape(0)) {
    resizing.axes.push_back({size, size});
  }
  if (is_early(node)) {
    resizing.mode = resizing.mode == "bilinear" ? "linear" : resizing.mode;
    apply_scales(node, is_upsample(node) ? upsample_scales(node) : node.data(1).reals(), resizing);
    return resizing;
  }
  resizing.coordinates = node.text("coordinate_transformation_mode");
  resizing.nearest = node.text("nearest_mode");
  resizing.extrapolation = node.real("extrapolation_value");
  node.require(has_values(node, 2) != has_values(node, 3), "needs either scales or sizes");
  if (has_values(node, 2)) {
    apply_scales(node, node.data(2).reals(), resizing);
  } else {
    apply_sizes(node, node.data(3).integers(), resizing);
  }
  if (resizing.coordinates == "tf_crop_and_resize") {
    apply_roi(node, resizing);
  }
  return resizing;
}

}  // namespace opsweep
