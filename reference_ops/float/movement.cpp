#include "core/ops/blocks.h"
#include "core/ops/constants.h"
#include "core/ops/reshaping.h"
#include "reference_ops/float/copying.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

void reshape(const NodeView& node, Outputs out) { out[0] = node.data(0).viewed_as(out[0].type()); }

/// Sees the input in `shape`, and puts its axes in this order.
void permute(const Tensor& input, const Shape& shape, const std::vector<int64_t>& order,
             Tensor& output) {
  const std::vector<int64_t> strides = row_major_strides(shape);
  Shape sizes;
  std::vector<int64_t> steps;
  for (const int64_t axis : order) {
    sizes.push_back(shape[axis]);
    steps.push_back(strides[axis]);
  }
  copy_walk(input, {sizes, steps}, output);
}

void transpose(const NodeView& node, Outputs out) {
  permute(node.data(0), node.shape(0), permutation_of(node), out[0]);
}

void shuffle_blocks(const NodeView& node, Outputs out) {
  const auto [shape, order] = block_shuffle_of(node);
  permute(node.data(0), shape, order, out[0]);
}

void concat(const NodeView& node, Outputs out) {
  const int64_t rows = element_count(out[0].shape(), 0, node.axis());
  for (int64_t row = 0, written = 0; row < rows; ++row) {
    for (size_t i = 0; i < node.input_count(); ++i) {
      const Tensor& part = node.data(i);
      const int64_t length = part.size() / rows;
      copy_elements(part, row * length, out[0], written, length);
      written += length;
    }
  }
}

void split(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const int64_t rows = element_count(input.shape(), 0, node.axis());
  for (int64_t row = 0, read = 0; row < rows; ++row) {
    for (Tensor& part : out) {
      const int64_t length = part.size() / rows;
      copy_elements(input, read, part, row * length, length);
      read += length;
    }
  }
}

void constant_of_shape(const NodeView& node, Outputs out) {
  copy_walk(node.tensor("value"), broadcast_walk({}, out[0].shape()), out[0]);
}

const bool registered = float_kernels().add({
    {"Concat", {concat}},
    {"Constant", {[](auto& node, Outputs out) { out[0] = constant_value(node); }}},
    {"ConstantOfShape", {constant_of_shape}},
    {"DepthToSpace", {shuffle_blocks}},
    {"Flatten", {reshape}},
    {"Identity", {reshape}},
    {"Reshape", {reshape}},
    {"SpaceToDepth", {shuffle_blocks}},
    {"Split", {split}},
    {"Squeeze", {reshape}},
    {"Transpose", {transpose}},
    {"Unsqueeze", {reshape}},
});

}  // namespace
}  // namespace opsweep
