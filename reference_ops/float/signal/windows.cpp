#include <cmath>
#include <numbers>

#include "core/float_format.h"
#include "core/ops/operands.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/float/signal/turns.h"

namespace opsweep {
namespace {

/// (a0 − a1·cos θ + a2·cos 2θ) / divisor. Whole coefficients keep the ends and the peak exact.
struct CosineSum {
  double a0;
  double a1;
  double a2;
  double divisor;
  /// How far the standard's function body has each of a0 and a1 from its value.
  double misprint = 0;

  /// In s = sin²(θ/2), which cancels nothing where the window is small.
  double at(double s) const {
    return ((a0 - a1 + a2) + (2 * a1 - 8 * a2) * s + 8 * a2 * s * s) / divisor;
  }

  /// With θ rounded three times, a cosine good to 2 ULPs of 1, and four roundings of the terms.
  double error(double angle, DType type) const {
    const double roundoff = format_of(type).ulp(1) / 2;
    const double slope = std::abs(a1) + 2 * std::abs(a2);
    const double terms = std::abs(a0) + std::abs(a1) + std::abs(a2);
    return roundoff * (3 * angle * slope + 8 * terms) / divisor +
           (type == DType::float64 ? 0 : 2 * misprint);
  }
};

using CosineSumOf = CosineSum (*)(const NodeView&);

CosineSum hamming_sum(const NodeView& node) {
  return node.opset() >= 29 ? CosineSum{node.real("alpha"), node.real("beta"), 0, 1}
                            : CosineSum{25, 21, 0, 46, 25.0 / 46 - 0.543478F};
}

int64_t window_period(const NodeView& node) {
  return node.output().elements() - (flag_of(node, "periodic") ? 0 : 1);
}

/// The formula divides by zero for a symmetric window of one point.
double window_value(const CosineSum& sum, int64_t n, int64_t period) {
  if (period == 0) {
    return NAN;
  }
  const double sine = turned(n, 2 * period).imag();
  return sum.at(sine * sine);
}

/// The standard computes narrower types in float32, and casts. So an integer is open only where
/// that error may carry the value past a whole number.
std::vector<double> window_tolerance(const NodeView& node, const CosineSum& sum,
                                     const Tensor& expected) {
  const DType type = expected.dtype();
  const int64_t period = window_period(node);
  if (period == 0) {
    return std::vector<double>(expected.size(), INFINITY);
  }
  std::vector<double> bounds(expected.size());
  for (int64_t n = 0; n < expected.size(); ++n) {
    const double value = window_value(sum, n, period);
    const double angle =
        2 * std::numbers::pi * static_cast<double>(n) / static_cast<double>(period);
    const double error = sum.error(angle, type == DType::float64 ? type : DType::float32);
    bounds[n] = is_float(type) ? error + format_of(type).ulp(value)
                               : std::trunc(value + error) - std::trunc(value - error);
  }
  return bounds;
}

FloatKernel window_kernel(CosineSumOf sum_of_node) {
  return {.run =
              [=](const NodeView& node, Outputs out) {
                const CosineSum sum = sum_of_node(node);
                const int64_t period = window_period(node);
                for (int64_t n = 0; n < out[0].size(); ++n) {
                  out[0].set_real(n, window_value(sum, n, period));
                }
              },
          .output_tolerance =
              [=](const NodeView& node, size_t, const Tensor& expected) {
                return window_tolerance(node, sum_of_node(node), expected);
              }};
}

const bool registered = float_kernels().add({
    {"BlackmanWindow", window_kernel([](const NodeView&) { return CosineSum{42, 50, 8, 100}; })},
    {"HammingWindow", window_kernel(hamming_sum)},
    {"HannWindow", window_kernel([](const NodeView&) { return CosineSum{1, 1, 0, 2}; })},
});

}  // namespace
}  // namespace opsweep
