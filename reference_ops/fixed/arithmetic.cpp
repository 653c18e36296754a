#include "reference_ops/fixed/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "reference_ops/fixed/set_up_log.h"

namespace opsweep {
namespace {

/// Rounds floor + remainder / denominator, where 0 <= remainder < denominator.
template <class Integer>
Integer round_fraction(Integer floor, Integer remainder, Integer denominator, Rounding rounding) {
  const bool tie_goes_down = (rounding == Rounding::half_even && floor % 2 == 0) ||
                             (rounding == Rounding::half_away && floor < 0);
  const bool up = 2 * remainder > (tie_goes_down ? denominator : denominator - 1);
  return floor + (up && rounding != Rounding::floor ? 1 : 0);
}

}  // namespace

Arithmetic profile_named(const std::string& name) {
  if (name == "bpu") {
    return {.profile = name};
  }
  Arithmetic arithmetic{.profile = name,
                        .multiplier_bits = 31,
                        .table_bits = 16,
                        .accumulator_bits = 32,
                        .asymmetric = true};
  if (name == "nnapi") {
    arithmetic.rounding = Rounding::half_away;
    arithmetic.double_rounding = true;
  } else if (name == "snpe") {
    arithmetic.rounding = Rounding::half_up;
    arithmetic.narrowest_range = 0.01;
  } else {
    throw InputError("unknown arithmetic profile '{}'{}", name,
                     suggestion(name, {"bpu", "nnapi", "snpe"}));
  }
  return arithmetic;
}

Int128 divide_rounded(Int128 numerator, Int128 denominator, Rounding rounding) {
  const Int128 floor = numerator / denominator - (numerator % denominator < 0 ? 1 : 0);
  return round_fraction(floor, numerator - floor * denominator, denominator, rounding);
}

Int128 shift_rounded(Int128 value, int shift, Rounding rounding) {
  if (const auto narrow = static_cast<int64_t>(value); narrow == value && shift < 62) {
    const int64_t unit = int64_t{1} << shift;
    return round_fraction(narrow >> shift, narrow & (unit - 1), unit, rounding);
  }
  const Int128 denominator = Int128{1} << shift;
  return round_fraction(value >> shift, value & (denominator - 1), denominator, rounding);
}

int64_t saturate(Int128 value, DType type) {
  return static_cast<int64_t>(std::clamp<Int128>(value, lowest_of(type), highest_of(type)));
}

int64_t accumulated(int64_t sum, const Arithmetic& arithmetic) {
  const int spare = 64 - arithmetic.accumulator_bits;
  return arithmetic.overflow == Overflow::wrap
             ? (sum << spare) >> spare
             : std::clamp(sum, INT64_MIN >> spare, INT64_MAX >> spare);
}

namespace {

Multiplier nearest_at_shift(double factor, int shift) {
  return {static_cast<int64_t>(std::nearbyint(std::ldexp(factor, shift))), shift};
}

}  // namespace

Multiplier Multiplier::at_shift(double factor, int shift) {
  const Multiplier aligned = nearest_at_shift(factor, shift);
  SetUpLog::note("aligned_multipliers", aligned.value);
  return aligned;
}

Multiplier Multiplier::of(double factor, const Arithmetic& arithmetic) {
  constexpr int longest_shift = 96;
  const auto largest = static_cast<double>((int64_t{1} << arithmetic.multiplier_bits) - 1);
  factor = std::clamp(factor, -largest, largest);
  int exponent = 0;
  std::frexp(factor, &exponent);
  Multiplier widest =
      nearest_at_shift(factor, std::min(arithmetic.multiplier_bits - exponent, longest_shift));
  if (static_cast<double>(std::abs(widest.value)) > largest) {
    widest = nearest_at_shift(factor, widest.shift - 1);
  }
  if (arithmetic.double_rounding) {
    widest.first_shift = std::min(widest.shift, arithmetic.multiplier_bits);
  }
  SetUpLog::note("multipliers", widest.value);
  SetUpLog::note("shifts", widest.shift);
  return widest;
}

Int128 Multiplier::apply(Int128 sum, Rounding rounding, int64_t divisor) const {
  const Int128 product =
      first_shift ? shift_rounded(sum * value, *first_shift, Rounding::half_up) : sum * value;
  const int rest = shift - first_shift.value_or(0);
  return divisor == 1 ? shift_rounded(product, rest, rounding)
                      : divide_rounded(product, Int128{divisor} << rest, rounding);
}

}  // namespace opsweep
