#pragma once

#include <cfloat>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/precise.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {

/// Whether a formula may magnify the rounding of an early step, as exp(alpha·x) does.
enum class Conditioning : uint8_t { good, poor };

/// The formula runs in a wider hardware type first, and again in MPFR only if that lands too near
/// a rounding boundary. So the system's libm never decides a bit, as long as the formula does not
/// cancel. Above float64 the hardware has only 11 more bits, too few for poor conditioning.
template <Conditioning conditioning, class Formula, class... Arguments>
double correctly_rounded(DType type, const Formula& formula, Arguments... arguments) {
  if (type == DType::float64) {
    if constexpr (conditioning == Conditioning::good && LDBL_MANT_DIG >= 64) {
      constexpr long double margin = 0x1p-58L;
      const long double estimate = formula(static_cast<long double>(arguments)...);
      const auto low = static_cast<double>(estimate * (1 - margin));
      if (low == static_cast<double>(estimate * (1 + margin))) {
        return low;
      }
    }
    return formula(Precise(arguments)...).nearest();
  }
  constexpr double margin = 0x1p-40;
  const double estimate = formula(arguments...);
  const auto rounded = [type](double value) {
    return type == DType::float32 ? static_cast<float>(value) : round_to(type, value);
  };
  const double low = rounded(estimate * (1 - margin));
  if (std::isnan(estimate) || low == rounded(estimate * (1 + margin))) {
    return low;
  }
  return round_to(type, formula(Precise(arguments)...).rounded_to_odd());
}

/// Sets each element of `output` to the correctly rounded formula of the node's first input.
template <Conditioning conditioning = Conditioning::poor, class Formula>
void apply_formula(const NodeView& node, const Formula& formula, Tensor& output) {
  const Tensor& input = node.data(0);
  for (int64_t i = 0; i < input.size(); ++i) {
    output.set_real(i, correctly_rounded<conditioning>(input.dtype(), formula, input.real(i)));
  }
}

/// The kernel of a well-conditioned function without attributes. The formula takes any real type.
template <class Formula>
FloatKernel function_kernel(Formula formula, Tolerance tolerance) {
  return {[formula](const NodeView& node, Outputs out) {
            apply_formula<Conditioning::good>(node, formula, out[0]);
          },
          std::move(tolerance)};
}

}  // namespace opsweep
