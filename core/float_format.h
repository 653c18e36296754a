#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace opsweep {

/// A binary floating-point format.
struct FloatFormat {
  int precision;     // significand bits, the hidden one included
  int max_exponent;  // the largest finite value is below 2^(max_exponent + 1)
  int least_exponent;
  double largest_value;

  int min_exponent() const { return least_exponent; }
  double largest() const { return largest_value; }
  double smallest_normal() const;
  /// The gap between neighbouring values at this magnitude.
  double ulp(double value) const;
};

/// Throws for a type that is no float.
FloatFormat format_of(DType type);

/// The nearest value of a float type, ties to even, in a single rounding. Past the largest it is
/// an infinity; where the type has none, NaN; and where it has neither, the largest.
double round_to(DType type, double value);
/// The same, but whatever would pass the largest value, an infinity too, gives that.
double round_saturating(DType type, double value);

/// The bits of a float of at most 16.
uint16_t encode_float(DType type, double value);
double decode_float(DType type, uint16_t bits);

}  // namespace opsweep
