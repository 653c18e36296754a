#include <algorithm>

#include "reference_ops/float/copying.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// What is cut off or added is shared between an axis's ends, and the far end gets the odd one.
void center_crop_pad(const NodeView& node, Outputs out) {
  const Shape& from = node.shape(0);
  const Shape& to = out[0].shape();
  const std::vector<int64_t> from_strides = row_major_strides(from);
  const std::vector<int64_t> to_strides = row_major_strides(to);
  Shape kept;
  int64_t first_read = 0;
  int64_t first_written = 0;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    kept.push_back(std::min(from[axis], to[axis]));
    first_read += (from[axis] - kept[axis]) / 2 * from_strides[axis];
    first_written += (to[axis] - kept[axis]) / 2 * to_strides[axis];
  }
  fill_with_zero(out[0]);
  const Tensor& input = node.data(0);
  StridedWalk read(kept, from_strides, first_read);
  StridedWalk written(kept, to_strides, first_written);
  for (int64_t left = element_count(kept); left > 0; --left) {
    out[0].copy_element(written.next(), input, read.next());
  }
}

const bool registered = float_kernels().add({{"CenterCropPad", {center_crop_pad}}});

}  // namespace
}  // namespace opsweep
