#pragma once

#include <cstdint>
#include <string>

#include "core/dtype.h"

namespace opsweep {

enum class Rounding { half_even, half_up, half_away, floor };

/// A fixed-point convention, stage by stage. docs/arithmetic.md defines each.
struct Arithmetic {
  /// Which set of kernels applies; empty for a target with no fixed-point types.
  std::string profile;
  int multiplier_bits = 24;
  Rounding rounding = Rounding::half_even;
  /// A table for a 16-bit input has 2^table_bits segments.
  int table_bits = 10;
};

using Int128 = __int128;

/// numerator / denominator, for a positive denominator.
Int128 divide_rounded(Int128 numerator, Int128 denominator, Rounding rounding);
/// value / 2^shift.
Int128 shift_rounded(Int128 value, int shift, Rounding rounding);

int64_t saturate(Int128 value, DType type);

/// A real factor as value / 2^shift.
struct Multiplier {
  int64_t value = 0;
  int shift = 0;

  /// The largest shift, up to 96, at which the factor's magnitude rounds below 2^multiplier_bits.
  static Multiplier of(double factor, const Arithmetic& arithmetic);
  /// The factor at a given shift, rounded to even.
  static Multiplier at_shift(double factor, int shift);

  /// round(sum × factor / divisor), not yet saturated.
  Int128 apply(Int128 sum, Rounding rounding, int64_t divisor = 1) const;
};

}  // namespace opsweep
