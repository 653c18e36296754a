#include "core/ops/unary.h"

#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/precise.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

using std::exp;
using std::tanh;

/// The formula runs in binary64 first, and again in MPFR only if that lands too near a rounding
/// boundary. So the system's libm never decides a bit, as long as the formula does not cancel.
template <class Formula>
double correctly_rounded(DType type, const Formula& formula, double x) {
  if (type == DType::float64) {
    return formula(Precise(x)).nearest();
  }
  constexpr double margin = 0x1p-40;
  const double estimate = formula(x);
  const double low = round_to(type, estimate * (1 - margin));
  if (std::isnan(estimate) || low == round_to(type, estimate * (1 + margin))) {
    return low;
  }
  return round_to(type, formula(Precise(x)).rounded_to_odd());
}

template <class Formula>
FloatKernel function(Formula formula, Tolerance tolerance) {
  return {[formula](const NodeView& node, Outputs out) {
            const Tensor& input = node.data(0);
            for (int64_t i = 0; i < input.size(); ++i) {
              out[0].set_real(i, correctly_rounded(input.dtype(), formula, input.real(i)));
            }
          },
          std::move(tolerance)};
}

/// The upper bound wins where the two cross. Values inside them are copied, so int64 stays exact.
void clamp(const Tensor& input, ClipBounds bounds, Tensor& output) {
  std::ranges::copy(input.bytes(), output.bytes().begin());
  for (int64_t i = 0; i < input.size(); ++i) {
    if (const double x = input.real(i); x < bounds.low || x > bounds.high) {
      output.set_real(i, std::min(std::max(x, bounds.low), bounds.high));
    }
  }
}

const bool registered = float_kernels().add({
    {"Sigmoid", function([](auto x) { return 1 / (1 + exp(-x)); }, within_ulps(4, 2))},
    {"Tanh", function([](auto x) { return tanh(x); }, within_ulps(4, 2))},
    {"Relu", {[](auto& node, Outputs out) { clamp(node.data(0), {0, INFINITY}, out[0]); }}},
    {"Clip", {[](auto& node, Outputs out) { clamp(node.data(0), clip_bounds(node), out[0]); }}},
});

}  // namespace
}  // namespace opsweep
