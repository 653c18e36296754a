#include <cmath>

#include "core/ops/operands.h"
#include "reference_ops/float/bounded.h"

namespace opsweep {
namespace {

/// Where a pixel's centre lies in [−1, 1].
Bounded grid_place(int64_t index, int64_t size, bool aligned, DType type) {
  // One pixel cannot be at both corners, and the standard does not say where it is.
  if (aligned && size == 1) {
    return {0, type, 1, 1};
  }
  const double place =
      static_cast<double>(2 * index + 1 - size) / static_cast<double>(aligned ? size - 1 : size);
  // start + index·step: the index, the step and their product are rounded on the way from −1, and
  // the start and the sum within ±1.
  return Bounded(place, type).rounded(3, place + 1).rounded(2, 1);
}

void affine_grid(const NodeView& node, const Emit& emit) {
  const Tensor& theta = node.data(0);
  const Shape& shape = node.output().shape;
  const int64_t axes = shape.back();
  const bool aligned = flag_of(node, "align_corners");
  const int64_t elements = node.output().elements();
  std::vector<int64_t> index(shape.size());
  std::vector<Bounded> terms(axes + 1);
  for (int64_t i = 0; i < elements; ++i, advance(index, shape)) {
    const int64_t row = (index.front() * axes + index.back()) * (axes + 1);
    bool is_open = false;
    for (int64_t column = 0; column < axes; ++column) {
      // The matrix lists the innermost axis first.
      const int64_t axis = axes - column;
      const Bounded place = grid_place(index[axis], shape[axis], aligned, theta.dtype());
      const double factor = theta.real(row + column);
      terms[column] = Bounded(factor, theta.dtype()) * place;
      is_open = is_open || (std::isinf(factor) && std::abs(place.value) <= place.error);
    }
    terms[axes] = Bounded(theta.real(row + axes), theta.dtype());
    const Bounded sum = sum_of(terms);
    emit(0, i, is_open ? Bounded(sum.value, sum.type, INFINITY, INFINITY) : sum);
  }
}

const bool registered = float_kernels().add({{"AffineGrid", bounded_kernel(affine_grid)}});

}  // namespace
}  // namespace opsweep
