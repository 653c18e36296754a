#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace opsweep {

/// A binary floating-point format.
struct FloatFormat {
  int precision;     // significand bits, the hidden one included
  int max_exponent;  // the largest finite value is below 2^(max_exponent + 1)

  int min_exponent() const { return 1 - max_exponent; }
  double largest() const;
  double smallest_normal() const;
  /// The gap between neighbouring values at this magnitude.
  double ulp(double value) const;
};

FloatFormat format_of(DType type);

/// The nearest value of a float type, ties to even, in a single rounding.
double round_to(DType type, double value);

/// The bits of float16 and bfloat16 values.
uint16_t encode_half(DType type, double value);
double decode_half(DType type, uint16_t bits);

}  // namespace opsweep
