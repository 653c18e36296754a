#include "core/ops/operands.h"

// Operators that read an image at places which another input gives.

namespace opsweep {
namespace {

OutputTypes infer_grid_sample(const NodeView& node) {
  const Shape& grid = node.shape(1);
  node.require(node.rank(0) == 4 || (node.opset() >= 20 && node.rank(0) >= 3),
               "does not take an input of rank {} at opset {}", node.rank(0), node.opset());
  node.require(node.rank(1) == node.rank(0) && grid[0] == node.shape(0)[0] &&
                   grid.back() == node.rank(0) - 2,
               "the grid {} does not fit the input {}", fmt::join(grid, "x"),
               fmt::join(node.shape(0), "x"));
  Shape shape(grid.begin(), grid.end() - 1);
  shape.insert(shape.begin() + 1, node.shape(0)[1]);
  return with_shape(node, shape);
}

/// The mode under its newest name.
std::string sampling_mode(const NodeView& node) {
  const std::string& mode = node.text("mode");
  return mode.starts_with("bi") ? mode.substr(2) : mode;
}

std::vector<Node> upgrade_grid_sample(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  if (into.opset >= 20) {
    upgraded.attributes["mode"] = sampling_mode(node);
  }
  return {upgraded};
}

OutputTypes pooled_regions(const NodeView& node, int64_t columns, const Shape& size) {
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  node.require(node.rank(1) == 2 && node.shape(1)[1] == columns, "rois must have {} columns",
               columns);
  node.require(size.size() == 2 && size[0] > 0 && size[1] > 0,
               "needs a positive output height and width");
  return with_shape(node, {node.shape(1)[0], node.shape(0)[1], size[0], size[1]});
}

OutputTypes infer_roi_align(const NodeView& node) {
  OutputTypes outputs =
      pooled_regions(node, 4, {node.integer("output_height"), node.integer("output_width")});
  require_shape(node, 2, {node.shape(1)[0]});
  node.require(node.integer("sampling_ratio") >= 0, "sampling_ratio is negative");
  return outputs;
}

std::vector<Node> upgrade_roi_align(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  if (node.opset() < 16 && into.opset >= 16) {
    upgraded.attributes["coordinate_transformation_mode"] = "output_half_pixel";
  }
  return {upgraded};
}

const bool registered = operators().add({
    {"GridSample",
     {.family = "grid_sample",
      .versions = {16, 20, 22},
      .operands = {{"input"},
                   {.name = "grid",
                    .domain = {-1.25, 1.25, true},
                    .own_types = types::ieee | types::bfloat}},
      .attributes = {{"align_corners", 0},
                     {"mode", "bilinear", {"bilinear", "nearest", "bicubic"}, 1, 19},
                     {"mode", "linear", {"linear", "nearest", "cubic"}, 20},
                     {"padding_mode", "zeros", {"zeros", "border", "reflection"}}},
      .types = {{types::classic}, {types::bfloat, 22}},
      .infer = infer_grid_sample,
      .features = {{.name = "mode",
                    .meaning = "the mode under its newest name",
                    .read = sampling_mode,
                    .words = {"linear", "nearest", "cubic"}}},
      .upgrade = upgrade_grid_sample}},
    {"RoiAlign",
     {.family = "roi_align",
      .versions = {10, 16, 22},
      .operands = {{"input"},
                   float_parameter("rois", {}),
                   typed_parameter("batch_indices", {DType::int64})},
      .attributes = {{"mode", "avg", {"avg", "max"}},
                     {"output_height", 1},
                     {"output_width", 1},
                     {"sampling_ratio", 0},
                     {"spatial_scale", 1.0F},
                     {"coordinate_transformation_mode",
                      "half_pixel",
                      {"half_pixel", "output_half_pixel"},
                      16}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_roi_align,
      .upgrade = upgrade_roi_align}},
    {"MaxRoiPool",
     {.family = "roi_pool",
      .versions = {1, 22},
      .operands = {{"input"}, float_parameter("rois", {})},
      .attributes = {{"pooled_shape"}, {"spatial_scale", 1.0F}},
      .types = floats_with_bfloat_from(22),
      .infer = [](auto& node) { return pooled_regions(node, 5, node.integers("pooled_shape")); },
      .effect = Effect::selects}},
});

}  // namespace
}  // namespace opsweep
