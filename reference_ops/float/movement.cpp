#include <cstring>

#include "core/ops/constants.h"
#include "core/ops/reshaping.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

void copy_elements(const Tensor& from, int64_t source, Tensor& to, int64_t destination,
                   int64_t count = 1) {
  const int64_t width = size_of(from.dtype());
  std::memcpy(to.data<char>() + destination * width, from.data<char>() + source * width,
              count * width);
}

void gather(const Tensor& from, StridedWalk walk, Tensor& to) {
  for (int64_t i = 0; i < to.size(); ++i) {
    copy_elements(from, walk.next(), to, i);
  }
}

void reshape(const NodeView& node, Outputs out) { out[0] = node.data(0).viewed_as(out[0].type()); }

void transpose(const NodeView& node, Outputs out) {
  const std::vector<int64_t> strides = row_major_strides(node.shape(0));
  std::vector<int64_t> permuted;
  for (const int64_t axis : permutation_of(node)) {
    permuted.push_back(strides[axis]);
  }
  gather(node.data(0), {out[0].shape(), permuted}, out[0]);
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
  gather(node.tensor("value"), broadcast_walk({}, out[0].shape()), out[0]);
}

const bool registered = float_kernels().add({
    {"Concat", {concat}},
    {"Constant", {[](auto& node, Outputs out) { out[0] = constant_value(node); }}},
    {"ConstantOfShape", {constant_of_shape}},
    {"Flatten", {reshape}},
    {"Reshape", {reshape}},
    {"Split", {split}},
    {"Transpose", {transpose}},
});

}  // namespace
}  // namespace opsweep
