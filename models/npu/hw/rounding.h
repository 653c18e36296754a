#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/npu/commands.h"

// The rounding circuits that the units share. They sit in inner loops, so they are inline.

namespace opsweep::npu {

/// value / 2^shift for a positive shift: an increment that depends on the tie rule, then a cut.
/// The value and 2^shift must each leave a bit of headroom.
template <class Integer>
Integer cut_low_bits(Integer value, int shift, Rounding rounding) {
  const Integer half = Integer{1} << (shift - 1);
  switch (rounding) {
    case Rounding::half_even:
      return (value + half - 1 + ((value >> shift) & 1)) >> shift;
    case Rounding::half_up:
      return (value + half) >> shift;
    case Rounding::half_away:
      return (value + half - (value < 0 ? 1 : 0)) >> shift;
    case Rounding::floor:
      break;
  }
  return value >> shift;
}

/// value / 2^shift without a branch, for a magnitude below 2^62 and a shift from 0 to 61.
class LaneShifter {
 public:
  explicit LaneShifter(Rounding rounding)
      : rounds_(rounding == Rounding::floor ? 0 : 1),
        down_if_even_(rounding == Rounding::half_even ? 1 : 0),
        down_if_negative_(rounding == Rounding::half_away ? 1 : 0) {}

  int64_t operator()(int64_t value, int64_t shift) const {
    // One more bit below the value spares a shift of zero its own rule.
    const int64_t down = (~(value >> shift) & down_if_even_) | (value >> 63 & down_if_negative_);
    return (((2 * value - down) >> shift) + rounds_) >> 1;
  }

 private:
  int64_t rounds_;
  int64_t down_if_even_;
  int64_t down_if_negative_;
};

/// Calls `loops(shifter)` with a rule that the compiler knows, so that it drops the other rules.
template <class Loops>
void with_shifter(Rounding rounding, Loops loops) {
  switch (rounding) {
    case Rounding::half_up:
      return loops(LaneShifter(Rounding::half_up));
    case Rounding::half_away:
      return loops(LaneShifter(Rounding::half_away));
    default:
      return loops(LaneShifter(rounding));
  }
}

/// The 128-bit path of scaled_product.
int64_t wide_scaled_product(int64_t a, int64_t b, int64_t shift, Rounding rounding);

/// a·b / 2^shift, rounded, and held within int64.
inline int64_t scaled_product(int64_t a, int64_t b, int64_t shift, Rounding rounding) {
  constexpr int64_t roomy = int64_t{1} << 62;
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product >= roomy || product <= -roomy ||
      shift < 0 || shift > 62) {
    return wide_scaled_product(a, b, shift, rounding);
  }
  return shift == 0 ? product : cut_low_bits(product, static_cast<int>(shift), rounding);
}

/// scaled_product for each of `count` lanes.
void scaled_products(const int64_t* a, const int64_t* b, const int64_t* shifts, size_t count,
                     Rounding rounding, int64_t* results);

/// a / b for b > 0.
int64_t rounded_quotient(int64_t a, int64_t b, Rounding rounding);

/// Held within int64. A NaN gives 0.
int64_t rounded_integer(double value, Rounding rounding);

/// Q: the code for a real number. For a plain integer type, the nearest value.
int64_t quantised(double value, const Format& format, Rounding rounding);

/// The nearest float16 value, ties to even.
inline double nearest_half(double value) {
  constexpr uint64_t step = uint64_t{1} << 42U;
  const double magnitude = std::abs(value);
  const auto bits = std::bit_cast<uint64_t>(magnitude);
  const auto normal = std::bit_cast<double>((bits + step / 2 - 1 + (bits / step & 1U)) & -step);
  // 2^28 has binary64 steps of 2^-24, which are those of float16's subnormals.
  const double subnormal = (magnitude + 0x1p28) - 0x1p28;
  const double rounded = magnitude >= 0x1p-14 ? normal : subnormal;
  return std::copysign(rounded > 65504 ? HUGE_VAL : rounded, value);
}

/// The nearest value of a float type.
inline double narrowed(double value, DType type) {
  return type == DType::float16   ? nearest_half(value)
         : type == DType::float32 ? static_cast<float>(value)
                                  : value;
}

}  // namespace opsweep::npu
