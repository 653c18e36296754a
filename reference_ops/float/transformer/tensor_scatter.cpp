#include "reference_ops/float/copying.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// Where a sample's update starts in a cache of this capacity.
int64_t write_position(const NodeView& node, int64_t sample, int64_t capacity, int64_t length) {
  const int64_t index = node.has_input(2) ? node.data(2).integer(sample) : 0;
  if (node.text("mode") == "circular") {
    return (index % capacity + capacity) % capacity;
  }
  node.require(0 <= index && index <= capacity - length,
               "cannot write {} positions from {} in a cache of {}", length, index, capacity);
  return index;
}

void tensor_scatter(const NodeView& node, Outputs out) {
  const Tensor& update = node.data(1);
  copy_elements(node.data(0), 0, out[0], 0, out[0].size());
  if (update.size() == 0) {
    return;
  }
  const auto [outer, capacity, inner] = split_around(node.shape(0), node.axis(), node.axis() + 1);
  const int64_t length = update.shape()[node.axis()];
  const int64_t lanes_of_a_sample = outer / update.shape()[0];
  for (int64_t lane = 0; lane < outer; ++lane) {
    const int64_t start = write_position(node, lane / lanes_of_a_sample, capacity, length);
    for (int64_t i = 0; i < length; ++i) {
      copy_elements(update, (lane * length + i) * inner, out[0],
                    (lane * capacity + (start + i) % capacity) * inner, inner);
    }
  }
}

const bool registered = float_kernels().add({{"TensorScatter", {tensor_scatter}}});

}  // namespace
}  // namespace opsweep
