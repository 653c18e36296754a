#include "reference_ops/float/exact_sum.h"

#include <bit>
#include <cmath>

namespace opsweep {
namespace {

using Wide = unsigned __int128;
constexpr uint64_t digit_mask = 0xffffffff;

struct Split {
  uint64_t significand;
  int exponent;
};

/// A normal double's magnitude as significand × 2^exponent.
Split split_bits(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  constexpr uint64_t hidden = uint64_t{1} << 52U;
  return {(bits & (hidden - 1)) | hidden, static_cast<int>((bits >> 52U) & 0x7ffU) - 1075};
}

/// Leaves every digit in [0, 2^32) and returns whether the number was negative.
template <class Digits>
bool carry(Digits& digits) {
  int64_t carried = 0;
  for (int64_t& digit : digits) {
    carried += digit;
    digit = carried & static_cast<int64_t>(digit_mask);
    carried >>= 32;
  }
  return carried < 0;
}

}  // namespace

void ExactSum::add_product(double a, double b) {
  const double rounded = a * b;
  empty_ = false;
  only_negative_zeros_ = only_negative_zeros_ && rounded == 0 && std::signbit(rounded);
  if (!std::isfinite(rounded)) {
    non_finite_ += rounded;
    return;
  }
  if (rounded == 0) {
    return;
  }
  const Split x = split_bits(a);
  const Split y = split_bits(b);
  const int position = x.exponent + y.exponent - lowest_exponent;
  const int64_t sign = rounded < 0 ? -1 : 1;
  const Wide product = Wide{x.significand} * y.significand;
  const int shift = position % digit_bits;
  int64_t* digit = &digits_[position / digit_bits];
  *digit += sign * static_cast<int64_t>((product << shift) & digit_mask);
  for (Wide rest = product >> (digit_bits - shift); rest != 0; rest >>= digit_bits) {
    *++digit += sign * static_cast<int64_t>(rest & digit_mask);
  }
}

double ExactSum::rounded_to_odd(uint64_t divisor) const {
  if (non_finite_ != 0 || divisor == 0) {
    return non_finite_ / static_cast<double>(divisor);
  }
  auto digits = digits_;
  const bool negative = carry(digits);
  if (negative) {
    for (int64_t& digit : digits) {
      digit = -digit;
    }
    carry(digits);
  }
  // Long division from the top, until the quotient has more bits than a double.
  Wide remainder = 0;
  Wide quotient = 0;
  int index = static_cast<int>(digits.size());
  while (index > 0 && (quotient >> 53U) == 0) {
    remainder = (remainder << digit_bits) | static_cast<uint64_t>(digits[--index]);
    quotient <<= digit_bits;
    if (remainder != 0) {
      quotient |= remainder / divisor;
      remainder %= divisor;
    }
  }
  if (quotient == 0) {
    return only_negative_zeros_ && !empty_ ? -0.0 : 0.0;
  }
  bool inexact = remainder != 0;
  for (int i = 0; i < index; ++i) {
    inexact = inexact || digits[i] != 0;
  }
  const int excess = static_cast<int>(std::bit_width(static_cast<uint64_t>(quotient >> 53U)));
  inexact = inexact || (quotient & ((Wide{1} << excess) - 1)) != 0;
  const auto kept = static_cast<uint64_t>(quotient >> excess) | (inexact ? 1U : 0U);
  const double magnitude =
      std::ldexp(static_cast<double>(kept), lowest_exponent + index * digit_bits + excess);
  return negative ? -magnitude : magnitude;
}

}  // namespace opsweep
