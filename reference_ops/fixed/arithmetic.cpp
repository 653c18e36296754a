#include "reference_ops/fixed/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace opsweep {
namespace {

/// Rounds floor + remainder / denominator, where 0 <= remainder < denominator.
Int128 round_fraction(Int128 floor, Int128 remainder, Int128 denominator, Rounding rounding) {
  if (rounding == Rounding::floor || 2 * remainder < denominator) {
    return floor;
  }
  const bool tie = 2 * remainder == denominator;
  const bool tie_goes_down = (rounding == Rounding::half_even && floor % 2 == 0) ||
                             (rounding == Rounding::half_away && floor < 0);
  return tie && tie_goes_down ? floor : floor + 1;
}

}  // namespace

Int128 divide_rounded(Int128 numerator, Int128 denominator, Rounding rounding) {
  const Int128 floor = numerator / denominator - (numerator % denominator < 0 ? 1 : 0);
  return round_fraction(floor, numerator - floor * denominator, denominator, rounding);
}

Int128 shift_rounded(Int128 value, int shift, Rounding rounding) {
  const Int128 denominator = Int128{1} << shift;
  return round_fraction(value >> shift, value & (denominator - 1), denominator, rounding);
}

int64_t saturate(Int128 value, DType type) {
  return static_cast<int64_t>(std::clamp<Int128>(value, lowest_of(type), highest_of(type)));
}

Multiplier Multiplier::at_shift(double factor, int shift) {
  return {static_cast<int64_t>(std::nearbyint(std::ldexp(factor, shift))), shift};
}

Multiplier Multiplier::of(double factor, const Arithmetic& arithmetic) {
  constexpr int longest_shift = 96;
  const auto largest = static_cast<double>((int64_t{1} << arithmetic.multiplier_bits) - 1);
  factor = std::clamp(factor, -largest, largest);
  int exponent = 0;
  std::frexp(factor, &exponent);
  const Multiplier widest =
      at_shift(factor, std::min(arithmetic.multiplier_bits - exponent, longest_shift));
  return static_cast<double>(std::abs(widest.value)) > largest ? at_shift(factor, widest.shift - 1)
                                                               : widest;
}

Int128 Multiplier::apply(Int128 sum, Rounding rounding, int64_t divisor) const {
  return divisor == 1 ? shift_rounded(sum * value, shift, rounding)
                      : divide_rounded(sum * value, Int128{divisor} << shift, rounding);
}

}  // namespace opsweep
