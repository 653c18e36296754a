#include "models/npu/hw/rounding.h"

#include "core/vector_path.h"

namespace opsweep::npu {
namespace {

using Wide = __int128;

int64_t held_in_int64(Wide value) {
  return static_cast<int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
}

/// Rounds a number that lies a part of the way from `whole` to the next integer. `against_half` has
/// the sign of that part less a half.
int64_t settled(int64_t whole, int against_half, Rounding rounding) {
  const bool tie_goes_up = rounding == Rounding::half_up ||
                           (rounding == Rounding::half_away && whole >= 0) ||
                           (rounding == Rounding::half_even && whole % 2 != 0);
  const bool up = against_half > 0 || (against_half == 0 && tie_goes_up);
  return whole + (up && rounding != Rounding::floor ? 1 : 0);
}

template <class Number>
int order_of(Number a, Number b) {
  return a < b ? -1 : a > b ? 1 : 0;
}

}  // namespace

int64_t wide_scaled_product(int64_t a, int64_t b, int64_t shift, Rounding rounding) {
  const Wide product = Wide{a} * b;
  if (shift <= 0) {
    return held_in_int64(held_in_int64(product) * (Wide{1} << std::min<int64_t>(-shift, 63)));
  }
  return held_in_int64(
      cut_low_bits(product, static_cast<int>(std::min<int64_t>(shift, 126)), rounding));
}

void scaled_products(const int64_t* a, const int64_t* b, const int64_t* shifts, size_t count,
                     Rounding rounding, int64_t* results) {
  vectorised([=] {
    const size_t lanes = count;
    uint64_t bits_of_a = 0;
    uint64_t bits_of_b = 0;
    uint64_t long_shifts = 0;
    for (size_t i = 0; i < lanes; ++i) {
      bits_of_a |= a[i] ^ (a[i] >> 63);
      bits_of_b |= b[i] ^ (b[i] >> 63);
      long_shifts |= static_cast<uint64_t>(shifts[i] | (shifts[i] + 2)) >> 6U;
    }
    if (long_shifts != 0 || std::bit_width(bits_of_a) + std::bit_width(bits_of_b) > 61) {
      for (size_t i = 0; i < lanes; ++i) {
        results[i] = scaled_product(a[i], b[i], shifts[i], rounding);
      }
      return;
    }
    with_shifter(rounding, [=](const LaneShifter shifted) {
      for (size_t i = 0; i < lanes; ++i) {
        results[i] = shifted(a[i] * b[i], shifts[i]);
      }
    });
  });
}

int64_t rounded_quotient(int64_t a, int64_t b, Rounding rounding) {
  const int64_t whole = a / b - (a % b < 0 ? 1 : 0);
  const int64_t rest = a - whole * b;
  return settled(whole, order_of(rest, b - rest), rounding);
}

int64_t rounded_integer(double value, Rounding rounding) {
  if (!(std::abs(value) < 0x1p63)) {
    return std::isnan(value) ? 0 : value < 0 ? INT64_MIN : INT64_MAX;
  }
  const double whole = std::floor(value);
  if (whole == value) {
    return static_cast<int64_t>(whole);
  }
  return settled(static_cast<int64_t>(whole), order_of(value, whole + 0.5), rounding);
}

int64_t quantised(double value, const Format& format, Rounding rounding) {
  const int64_t steps =
      rounded_integer(format.coded ? static_cast<float>(value) / format.scale : value, rounding);
  return format.zero_point + std::clamp(steps, lowest_of(format.type) - format.zero_point,
                                        highest_of(format.type) - format.zero_point);
}

}  // namespace opsweep::npu
