// Each formula equals the standard's, rearranged so that no step cancels or overflows.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "reference_ops/float/correct_rounding.h"
#include "reference_ops/float/logistic.h"

namespace opsweep {
namespace {

using std::erfc, std::exp, std::expm1, std::log1p, std::sqrt, std::tanh;

double pi_like(double /*x*/) { return std::numbers::pi; }
Precise pi_like(const Precise& /*x*/) { return Precise::pi(); }

template <class Real>
Real clamped(const Real& x, double low, double high) {
  return x < low ? Real(low) : x > high ? Real(high) : x;
}

template <class Real>
Real softplus(const Real& x) {
  return x > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
}

template <class Real>
Real gelu(const Real& x) {
  return x * erfc(-x / sqrt(Real(2))) / 2;
}

/// x·(1 + tanh u) / 2 is x / (1 + e^(−2u)).
template <class Real>
Real tanh_gelu(const Real& x) {
  const Real u = sqrt(2 / pi_like(x)) * (x + 44715 * x * x * x / 1000000);
  return x / (1 + exp(-2 * u));
}

void run_gelu(const NodeView& node, Outputs out) {
  if (node.text("approximate") == "tanh") {
    apply_formula(node, [](auto x) { return tanh_gelu(x); }, out[0]);
  } else {
    apply_formula(node, [](auto x) { return gelu(x); }, out[0]);
  }
}

/// The formula takes x and then the values of the named attributes.
template <Conditioning conditioning = Conditioning::poor, class Formula, class... Names>
auto with_attributes(Formula formula, Names... names) {
  return [=](const NodeView& node, Outputs out) {
    [&](auto... values) {
      apply_formula<conditioning>(node, [&](auto x) { return formula(x, values...); }, out[0]);
    }(node.real(names)...);
  };
}

/// Networks have these two on their largest tensors, so float32 gets an estimate in vectors first.
template <Numerator numerator>
void logistic(const NodeView& node, Outputs out) {
  const auto formula = []<class Real>(const Real& x) {
    return (numerator == Numerator::x ? x : Real(1)) / (1 + exp(-x));
  };
  const Tensor& input = node.data(0);
  const bool is_estimated = input.dtype() == DType::float32 && out[0].dtype() == DType::float32;
  if (is_estimated) {
    estimate_logistic(input, numerator, out[0]);
  }
  const float* estimates = out[0].data<float>();
  for (int64_t i = 0, count = input.size(); i < count; ++i) {
    if (!is_estimated || std::isnan(estimates[i])) {
      out[0].set_real(i,
                      correctly_rounded<Conditioning::good>(input.dtype(), formula, input.real(i)));
    }
  }
}

/// Integers pass through binary64, and are truncated.
void shrink(const NodeView& node, Outputs out) {
  const double bias = node.real("bias");
  const double lambda = node.real("lambd");
  const auto formula = [&]<class Real>(const Real& x) {
    return x < -lambda ? x + bias : x > lambda ? x - bias : Real(0);
  };
  if (is_float(out[0].dtype())) {
    apply_formula(node, formula, out[0]);
    return;
  }
  for (int64_t i = 0; i < out[0].size(); ++i) {
    out[0].set_real(i, formula(node.data(0).real(i)));
  }
}

/// The floor grows with the attributes, which scale the terms that cancel.
Tolerance with_scaled_floor(double ulps, double floor_ulps) {
  return [=](const NodeView& node, const Tensor& expected) {
    double scale = 1;
    for (const AttributeSpec& attribute : node.op().attributes) {
      scale *= std::max(std::abs(node.real(attribute.name)), 1.0);
    }
    return within_ulps(ulps, floor_ulps * scale)(node, expected);
  };
}

/// For x times a gate in [0, 1] that is right to 2 ULPs of 1. Where the standard's formula takes
/// an infinite x to NaN, its limit is as good an answer.
std::vector<double> gated_tolerance(const NodeView& node, const Tensor& expected) {
  std::vector<double> bounds = within_ulps(4)(node, expected);
  const double gate_error = 2 * format_of(expected.dtype()).ulp(1);
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (const double x = node.data(0).real(i); std::isfinite(x)) {
      bounds[i] += gate_error * std::abs(x);
    } else if (std::isinf(x) && std::isnan(expected.real(i))) {
      bounds[i] = INFINITY;
    }
  }
  return bounds;
}

/// ∞ / (1 + ∞) is NaN by the standard's formula, and 1 in the limit.
std::vector<double> softsign_tolerance(const NodeView& node, const Tensor& expected) {
  std::vector<double> bounds = within_ulps(4)(node, expected);
  for (int64_t i = 0; i < expected.size(); ++i) {
    bounds[i] = std::isinf(node.data(0).real(i)) ? INFINITY : bounds[i];
  }
  return bounds;
}

/// With a negative alpha the exponent is positive, and magnifies its own rounding. In the
/// standard's formula the exponential may then overflow before an alpha above −1 has scaled it
/// down, so the bound reaches from such a result to the end of the type.
std::vector<double> celu_tolerance(const NodeView& node, const Tensor& expected) {
  std::vector<double> bounds = with_scaled_floor(4, 2)(node, expected);
  const Tensor& input = node.data(0);
  const double alpha = node.real("alpha");
  const FloatFormat format = format_of(expected.dtype());
  for (int64_t i = 0; alpha < 0 && i < expected.size(); ++i) {
    const double size = std::abs(expected.real(i));
    if (input.real(i) < 0 && std::isfinite(size)) {
      bounds[i] += input.real(i) / alpha * format.ulp(size);
      if (size + bounds[i] > -alpha * format.largest()) {
        bounds[i] += format.largest() - size;
      }
    }
  }
  return bounds;
}

const bool registered = float_kernels().add({
    {"Celu",
     {with_attributes([](auto x, double alpha) { return x < 0 ? alpha * expm1(x / alpha) : x; },
                      "alpha"),
      celu_tolerance}},
    {"Elu",
     {with_attributes<Conditioning::good>(
          [](auto x, double alpha) { return x < 0 ? alpha * expm1(x) : x; }, "alpha"),
      with_scaled_floor(4, 2)}},
    {"Selu",
     {with_attributes<Conditioning::good>(
          [](auto x, double alpha, double gamma) { return gamma * (x > 0 ? x : alpha * expm1(x)); },
          "alpha", "gamma"),
      with_scaled_floor(4, 2)}},
    {"HardSigmoid",
     {with_attributes(
          [](auto x, double alpha, double beta) { return clamped(alpha * x + beta, 0, 1); },
          "alpha", "beta"),
      with_scaled_floor(2, 2)}},
    {"LeakyRelu",
     {with_attributes<Conditioning::good>(
          [](auto x, double alpha) { return x < 0 ? alpha * x : x; }, "alpha"),
      within_ulps(2)}},
    {"ThresholdedRelu",
     {with_attributes<Conditioning::good>(
         [](auto x, double alpha) { return x > alpha ? x : decltype(x)(0); }, "alpha")}},
    {"Swish",
     {with_attributes([](auto x, double alpha) { return x / (1 + exp(-alpha * x)); }, "alpha"),
      gated_tolerance}},
    {"opsweep.Silu", {logistic<Numerator::x>, gated_tolerance}},
    {"Gelu", {run_gelu, gated_tolerance}},
    {"HardSwish",
     function_kernel([](auto x) { return x * clamped(x + 3, 0, 6) / 6; }, gated_tolerance)},
    {"Mish", function_kernel([](auto x) { return x * tanh(softplus(x)); }, gated_tolerance)},
    {"Shrink", {shrink, with_scaled_floor(1, 1)}},
    {"Sigmoid", {logistic<Numerator::one>, within_ulps(4, 2)}},
    {"Softplus", function_kernel([](auto x) { return softplus(x); }, within_ulps(4, 2))},
    {"Softsign",
     function_kernel([](auto x) { return x / (1 + (x < 0 ? -x : x)); }, softsign_tolerance)},
});

}  // namespace
}  // namespace opsweep
