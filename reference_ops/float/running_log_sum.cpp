#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/bounded.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/lanes.h"

namespace opsweep {
namespace {

/// ln(e^a + e^b). A NaN wins, and then +∞.
double log_add_exp(double a, double b) {
  if (a == b && std::isinf(a)) {
    return a;
  }
  return std::fmax(a, b) + portable_log1p(portable_exp(-std::abs(a - b)));
}

/// A device may take such a step for each term, at float32 or wider. A step rounds its result, and
/// its logarithm, which is below 1, is good to 8 ULPs of 1. It never magnifies an earlier error,
/// and passes on only the earlier terms' share of it.
void log_cumulative_sum_exp(const NodeView& node, const Emit& emit) {
  const Tensor& input = node.data(0);
  const DType held = input.dtype() == DType::float64 ? DType::float64 : DType::float32;
  const Lanes lanes = lanes_along(input.shape(), {node.axis()});
  for (const int64_t first : lanes.starts) {
    double total = -HUGE_VAL;
    int64_t terms = 0;
    for (const int64_t step : lanes.steps) {
      total = log_add_exp(total, input.real(first + step));
      // A partial result's size times its share of the whole is at most the whole's size plus 1.
      const double error =
          std::isfinite(total) ? summation_error(held, ++terms) * (std::abs(total) + 1 + 16) : 0;
      emit(0, first + step, {total, input.dtype(), error, error * error});
    }
  }
}

const bool registered =
    float_kernels().add({{"LogCumSumExp", bounded_kernel(log_cumulative_sum_exp)}});

}  // namespace
}  // namespace opsweep
