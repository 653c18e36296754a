#include "core/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace opsweep {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

int exponent_of(double value) {
  return static_cast<int>((std::bit_cast<uint64_t>(value) >> 52U) & 0x7ffU) - 1023;
}

/// 2^exponent, for a normal result.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

}  // namespace

FloatFormat format_of(DType type) {
  switch (type) {
    case DType::float16:
      return {11, 15};
    case DType::bfloat16:
      return {8, 127};
    case DType::float64:
      return {53, 1023};
    default:
      return {24, 127};
  }
}

double FloatFormat::largest() const {
  return (2 - power_of_two(1 - precision)) * power_of_two(max_exponent);
}

double FloatFormat::smallest_normal() const { return power_of_two(min_exponent()); }

double FloatFormat::ulp(double value) const {
  return power_of_two(std::clamp(exponent_of(value), min_exponent(), max_exponent)) *
         power_of_two(1 - precision);
}

double round_to(DType type, double value) {
  if (type == DType::float32) {
    return static_cast<float>(value);
  }
  if (type == DType::float64 || !std::isfinite(value)) {
    return value;
  }
  // Adding 2^52 steps leaves no bits below one step, so the addition does the rounding.
  const FloatFormat format = format_of(type);
  const double shifter = format.ulp(value) * 0x1p52;
  const double magnitude = (std::abs(value) + shifter) - shifter;
  return std::copysign(magnitude > format.largest() ? infinity : magnitude, value);
}

uint16_t encode_half(DType type, double value) {
  const FloatFormat format = format_of(type);
  const int unit = 1 << (format.precision - 1);
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const int infinite = 0x8000 - unit;
  const double magnitude = std::abs(round_to(type, value));
  if (!std::isfinite(magnitude)) {
    return std::isnan(value) ? infinite + unit / 2 : sign + infinite;
  }
  // The hidden bit of a normal value carries into the exponent field.
  const int binade = std::max(exponent_of(magnitude) - format.min_exponent(), 0);
  const double steps =
      magnitude * power_of_two(format.precision - 1 - format.min_exponent() - binade);
  return sign + binade * unit + static_cast<int>(steps);
}

double decode_half(DType type, uint16_t bits) {
  const FloatFormat format = format_of(type);
  const int unit = 1 << (format.precision - 1);
  const int field = (bits & 0x7fff) >> (format.precision - 1);
  const int fraction = bits & (unit - 1);
  double magnitude = fraction == 0 ? infinity : std::numeric_limits<double>::quiet_NaN();
  if (field <= 2 * format.max_exponent) {
    magnitude = (field == 0 ? fraction : fraction + unit) *
                power_of_two(std::max(field, 1) - format.max_exponent - format.precision + 1);
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

}  // namespace opsweep
