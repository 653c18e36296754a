#include "core/ops/extra/extra.h"

// These take images as [batch, height, width, channels], as their frameworks do.

namespace opsweep {
namespace {

void require_images(const NodeView& node) {
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
}

std::string add_channels(Parts& parts, const std::string& pixels, const Integers& order) {
  Names planes;
  for (const int64_t channel : order) {
    planes.push_back(add_slice(parts, pixels, 3, channel, channel + 1));
  }
  return parts.add("Concat", planes, {{"axis", 3}});
}

/// A plane of Y above half as many rows of V and U pairs, by the full-range matrix of BT.601.
std::string add_nv21_to_bgr(const NodeView& node, Parts& parts) {
  const Shape& shape = node.shape(0);
  node.require(shape[1] % 3 == 0 && shape[2] % 2 == 0 && shape[3] == 1,
               "NV21 needs one channel, an even width, and three rows for every two");
  const int64_t height = shape[1] / 3 * 2;
  const std::string pairs = parts.reshape(add_slice(parts, parts.input(0), 1, height, shape[1]),
                                          {shape[0], height / 2, 1, shape[2] / 2, 1, 2});
  const std::string spread =
      parts.add("Expand", {pairs, parts.list({shape[0], height / 2, 2, shape[2] / 2, 2, 2})});
  const std::string chroma =
      add_affine(parts, parts.reshape(spread, {shape[0], height, shape[2], 2}), 1, -128);
  const auto term = [&](int64_t channel, const std::vector<double>& weights) {
    return parts.add("Mul", {add_slice(parts, chroma, 3, channel, channel + 1),
                             parts.derived({3}, {}, [&] { return weights; })});
  };
  const std::string colour =
      parts.add("Add", {term(0, {0, -0.714136, 1.402}), term(1, {1.772, -0.344136, 0})});
  return parts.add("Clip",
                   {parts.add("Add", {add_slice(parts, parts.input(0), 1, 0, height), colour}),
                    parts.scalar(0), parts.scalar(255)});
}

Names expand_colour_conversion(const NodeView& node, Parts& parts) {
  require_images(node);
  const std::string& encoding = node.text("encoding");
  if (encoding == "nv21") {
    return {add_nv21_to_bgr(node, parts)};
  }
  const int64_t channels = encoding == "rgb" ? 3 : 4;
  node.require(node.shape(0)[3] == channels, "{} needs {} channels", encoding, channels);
  return {add_channels(parts, parts.input(0),
                       encoding == "argb32" ? Integers{3, 2, 1} : Integers{2, 1, 0})};
}

/// The point (x, y) of an output reads ((a0 x + a1 y + a2) / k, (b0 x + b1 y + b2) / k) of its
/// input, where k = c0 x + c1 y + 1, and the transform lists a0, a1, a2, b0, b1, b2, c0, c1.
std::vector<double> projected_grid(const Shape& shape, const Tensor& transforms) {
  std::vector<double> grid;
  std::vector<int64_t> at(3);
  do {
    const int64_t first = transforms.size() == 8 ? 0 : 8 * at[0];
    const auto combine = [&](int64_t i) {
      return transforms.real(first + i) * static_cast<double>(at[2]) +
             transforms.real(first + i + 1) * static_cast<double>(at[1]);
    };
    for (const int64_t axis : {2, 1}) {
      const int64_t row = axis == 2 ? 0 : 3;
      const double pixel = (combine(row) + transforms.real(first + row + 2)) / (combine(6) + 1);
      grid.push_back((2 * pixel + 1) / static_cast<double>(shape[axis]) - 1);
    }
  } while (advance(at, {shape[0], shape[1], shape[2]}));
  return grid;
}

Names expand_projective_transform(const NodeView& node, Parts& parts) {
  require_images(node);
  const Shape& shape = node.shape(0);
  node.require(
      node.is_constant(1) && (node.shape(1) == Shape{1, 8} || node.shape(1) == Shape{shape[0], 8}),
      "needs a constant transform of 8 values, for all images or for each");
  const std::string grid = parts.derived({shape[0], shape[1], shape[2], 2}, {parts.input(1)},
                                         [&] { return projected_grid(shape, node.data(1)); });
  const bool nearest = node.text("interpolation") == "NEAREST";
  const std::string sampled =
      parts.add("GridSample", {parts.transpose(parts.input(0), {0, 3, 1, 2}), grid},
                nearest ? Attributes{{"mode", "nearest"}} : Attributes{});
  return {parts.transpose(sampled, {0, 2, 3, 1})};
}

OutputTypes infer_crop_and_resize(const NodeView& node) {
  require_images(node);
  node.require(
      node.rank(1) == 2 && node.shape(1)[1] == 4 && node.shape(2) == Shape{node.shape(1)[0]},
      "needs four coordinates and an image's number for each box");
  return with_shape(
      node, {node.shape(1)[0], node.integer("height"), node.integer("width"), node.shape(0)[3]});
}

OutputTypes infer_glimpse(const NodeView& node) {
  require_images(node);
  node.require(node.shape(1) == Shape{node.shape(0)[0], 2},
               "needs a row and a column for each image");
  return with_shape(
      node, {node.shape(0)[0], node.integer("height"), node.integer("width"), node.shape(0)[3]});
}

const Operand pixels{.name = "input", .domain = {0, 255, true}};

const bool registered =
    define_extra("ColourConversion",
                 {.operands = {pixels},
                  .attributes = {{"encoding", "nv21", {"nv21", "rgb", "rgba", "argb32"}}}},
                 expand_colour_conversion) &&
    define_extra("ImageProjectiveTransform",
                 {.operands = {{"input"}, {"transforms", OperandKind::parameter}},
                  .attributes = {{"interpolation", "BILINEAR", {"BILINEAR", "NEAREST"}}}},
                 expand_projective_transform) &&
    define_extra("CropAndResize", {.operands = {{"input"},
                                                {"boxes", OperandKind::parameter},
                                                {"images", OperandKind::parameter}},
                                   .attributes = {{"height"},
                                                  {"width"},
                                                  {"method", "bilinear", {"bilinear", "nearest"}},
                                                  {"extrapolation_value", 0.0F}},
                                   .infer = infer_crop_and_resize}) &&
    define_extra("ExtractGlimpse",
                 {.operands = {{"input"}, {"offsets", OperandKind::parameter}},
                  .attributes = {{"height"}, {"width"}, {"centered", 1}, {"normalized", 1}},
                  .infer = infer_glimpse});

}  // namespace
}  // namespace opsweep
