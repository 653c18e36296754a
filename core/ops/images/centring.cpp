#include <numeric>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_center_crop_pad(const NodeView& node) {
  std::vector<int64_t> all(node.rank(0));
  std::iota(all.begin(), all.end(), 0);
  const std::vector<size_t> axes =
      distinct_axes(node, node.has("axes") ? node.integers("axes") : all, node.rank(0));
  require_shape(node, 1, {std::ssize(axes)});
  Shape shape = node.shape(0);
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    shape[axes[i]] = node.data(1).integer(i);
  }
  return with_shape(node, shape);
}

const bool registered = operators().add({
    {"CenterCropPad",
     {.family = "center_crop_pad",
      .versions = {18},
      .operands = {{"input"}, typed_parameter("shape", types::indices)},
      .attributes = {{"axes"}},
      .types = {{types::all}},
      .infer = infer_center_crop_pad,
      .effect = Effect::moves}},
});

}  // namespace
}  // namespace opsweep
