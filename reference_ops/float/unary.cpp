#include "core/ops/unary.h"

#include <cmath>

#include "reference_ops/float/correct_rounding.h"
#include "reference_ops/float/numbers.h"

namespace opsweep {
namespace {

/// For a formula that is exact in binary64, or one basic operation, and also serves integers.
template <class Formula>
FloatKernel direct(Formula formula, Tolerance tolerance = {}) {
  return {[formula](const NodeView& node, Outputs out) {
            const Tensor& input = node.data(0);
            with_number_type(input.dtype(), [&]<class Number>(Number) {
              map_numbers<Number>(input, formula, out[0]);
            });
          },
          std::move(tolerance)};
}

template <class Number>
Number sign(Number x) {
  return x > 0 ? Number{1} : is_negative(x) ? static_cast<Number>(-1) : x;
}

void is_infinite(const NodeView& node, Outputs out) {
  const bool negative = node.integer("detect_negative") != 0;
  const bool positive = node.integer("detect_positive") != 0;
  const Tensor& input = node.data(0);
  for (int64_t i = 0; i < input.size(); ++i) {
    const double x = input.real(i);
    set_number(out[0], i, std::isinf(x) && (x < 0 ? negative : positive));
  }
}

/// The upper bound wins where the two cross, and a NaN stays.
template <class Number>
void clamp(const Tensor& input, Number low, Number high, Tensor& output) {
  map_numbers<Number>(input, [=](Number x) { return std::min(std::max(x, low), high); }, output);
}

void clip(const NodeView& node, Outputs out) {
  with_number_type(out[0].dtype(), [&]<class Number>(Number) {
    if constexpr (std::is_floating_point_v<Number>) {
      const ClipBounds bounds = clip_bounds(node);
      clamp(node.data(0), bounds.low, bounds.high, out[0]);
    } else {
      using Limits = std::numeric_limits<Number>;
      clamp(node.data(0), node.has_input(1) ? number_at<Number>(node.data(1), 0) : Limits::min(),
            node.has_input(2) ? number_at<Number>(node.data(2), 0) : Limits::max(), out[0]);
    }
  });
}

// Unqualified, these names find Precise's functions too.
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::cos, std::cosh;
using std::erf, std::exp, std::expm1, std::log, std::log1p, std::sin, std::sinh, std::tan,
    std::tanh;

const bool functions_registered = float_kernels().add({
    {"Acos", function_kernel([](auto x) { return acos(x); }, within_ulps(4, 2))},
    {"Acosh", function_kernel([](auto x) { return acosh(x); }, within_ulps(4, 2))},
    {"Asin", function_kernel([](auto x) { return asin(x); }, within_ulps(4, 2))},
    {"Asinh", function_kernel([](auto x) { return asinh(x); }, within_ulps(4, 2))},
    {"Atan", function_kernel([](auto x) { return atan(x); }, within_ulps(4, 2))},
    {"Atanh", function_kernel([](auto x) { return atanh(x); }, within_ulps(4, 2))},
    {"Cos", function_kernel([](auto x) { return cos(x); }, within_ulps(4, 2))},
    {"Cosh", function_kernel([](auto x) { return cosh(x); }, within_ulps(4))},
    {"Erf", function_kernel([](auto x) { return erf(x); }, within_ulps(4, 2))},
    {"Exp", function_kernel([](auto x) { return exp(x); }, within_ulps(4))},
    {"Expm1", function_kernel([](auto x) { return expm1(x); }, within_ulps(4))},
    {"Log", function_kernel([](auto x) { return log(x); }, within_ulps(4, 2))},
    {"Log1p", function_kernel([](auto x) { return log1p(x); }, within_ulps(4))},
    {"Sin", function_kernel([](auto x) { return sin(x); }, within_ulps(4, 2))},
    {"Sinh", function_kernel([](auto x) { return sinh(x); }, within_ulps(4, 2))},
    {"Tan", function_kernel([](auto x) { return tan(x); }, within_ulps(6, 2))},
    {"Tanh", function_kernel([](auto x) { return tanh(x); }, within_ulps(4, 2))},
});

const bool direct_registered = float_kernels().add({
    {"Abs", direct([](auto x) { return absolute(x); })},
    {"BitwiseNot", direct([](auto x) { return -wrapping(x) - 1; })},
    {"Ceil", direct([](double x) { return std::ceil(x); })},
    {"Floor", direct([](double x) { return std::floor(x); })},
    {"IsNaN", direct([](double x) { return std::isnan(x); })},
    {"Neg", direct([](auto x) { return -wrapping(x); })},
    {"Not", direct([](auto x) { return x == 0; })},
    {"Reciprocal", direct([](double x) { return 1 / x; }, within_ulps(3))},
    {"Relu", direct([](auto x) { return is_negative(x) ? 0 : x; })},
    {"Round", direct([](double x) { return std::nearbyint(x); })},
    {"Sign", direct([](auto x) { return sign(x); }, exact_but_for_nan)},
    {"Sqrt", direct([](double x) { return std::sqrt(x); }, within_ulps(3))},
    {"Clip", {clip}},
    {"IsInf", {is_infinite}},
});

}  // namespace
}  // namespace opsweep
