#include "core/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/error.h"

namespace opsweep {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

int exponent_of(double value) {
  return static_cast<int>((std::bit_cast<uint64_t>(value) >> 52U) & 0x7ffU) - 1023;
}

/// 2^exponent, for a normal result.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

constexpr FloatFormat derive_format(const TypeTraits& traits) {
  const int top_exponent = (1 << traits.exponent_bits) - 1 - traits.exponent_bias;
  if (traits.coding == Coding::power_of_two) {
    return {1, top_exponent - 1, -traits.exponent_bias, power_of_two(top_exponent - 1)};
  }
  const int precision = traits.bits - traits.exponent_bits;
  const int max_exponent = traits.coding == Coding::ieee ? top_exponent - 1 : top_exponent;
  const int steps_below_two = traits.coding == Coding::top_is_nan ? 2 : 1;
  return {precision, max_exponent, 1 - traits.exponent_bias,
          (2 - steps_below_two * power_of_two(1 - precision)) * power_of_two(max_exponent)};
}

constexpr auto float_formats = [] {
  std::array<FloatFormat, type_table.size()> formats{};
  for (size_t i = 0; i < formats.size(); ++i) {
    if (is_float(type_table.at(i).type)) {
      formats.at(i) = derive_format(type_table.at(i));
    }
  }
  return formats;
}();

/// What stands for a magnitude beyond the largest.
double overflowed(DType type) {
  switch (traits_of(type).coding) {
    case Coding::ieee:
      return infinity;
    case Coding::finite:
      return format_of(type).largest();
    default:
      return not_a_number;
  }
}

/// Ties go up, and what lies below the least value becomes that.
double nearest_power_of_two(const FloatFormat& format, double value) {
  if (!(value > 0 && value < 1.5 * format.largest())) {
    return not_a_number;
  }
  const double below = power_of_two(std::max(exponent_of(value), format.min_exponent()));
  return value >= 1.5 * below ? 2 * below : below;
}

}  // namespace

FloatFormat format_of(DType type) {
  if (!is_float(type)) {
    throw Error("{} is not a float type", name_of(type));
  }
  return float_formats[static_cast<size_t>(type)];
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
  if (type == DType::float64) {
    return value;
  }
  const FloatFormat format = format_of(type);
  const Coding coding = traits_of(type).coding;
  if (coding == Coding::power_of_two) {
    return nearest_power_of_two(format, value);
  }
  if (std::isnan(value)) {
    return coding == Coding::finite ? -0.0 : value;
  }
  // Adding 2^52 steps leaves no bits below one step, so the addition does the rounding.
  const double shifter = format.ulp(value) * 0x1p52;
  const double magnitude = (std::abs(value) + shifter) - shifter;
  if (magnitude == 0 && coding == Coding::minus_zero_is_nan) {
    return 0;
  }
  return std::copysign(magnitude > format.largest() ? overflowed(type) : magnitude, value);
}

double round_saturating(DType type, double value) {
  const double largest = format_of(type).largest();
  return round_to(type, std::clamp(value, -largest, largest));
}

uint16_t encode_float(DType type, double value) {
  const TypeTraits& traits = traits_of(type);
  const FloatFormat format = format_of(type);
  const double rounded = round_to(type, value);
  if (traits.coding == Coding::power_of_two) {
    return std::isnan(rounded) ? (1 << traits.bits) - 1
                               : exponent_of(rounded) + traits.exponent_bias;
  }
  const int unit = 1 << (format.precision - 1);
  const int sign_bit = 1 << (traits.bits - 1);
  const int infinite = sign_bit - unit;
  if (std::isnan(rounded)) {
    if (traits.coding == Coding::ieee) {
      return infinite + unit / 2;
    }
    return traits.coding == Coding::top_is_nan ? sign_bit - 1 : sign_bit;
  }
  const int sign = std::signbit(rounded) ? sign_bit : 0;
  const double magnitude = std::abs(rounded);
  if (std::isinf(magnitude)) {
    return sign + infinite;
  }
  // The hidden bit of a normal value carries into the exponent field.
  const int binade = std::max(exponent_of(magnitude) - format.min_exponent(), 0);
  const double steps =
      magnitude * power_of_two(format.precision - 1 - format.min_exponent() - binade);
  return sign + binade * unit + static_cast<int>(steps);
}

double decode_float(DType type, uint16_t bits) {
  const TypeTraits& traits = traits_of(type);
  const FloatFormat format = format_of(type);
  if (traits.coding == Coding::power_of_two) {
    const int exponent = bits - traits.exponent_bias;
    return exponent > format.max_exponent ? not_a_number : power_of_two(exponent);
  }
  const int unit = 1 << (format.precision - 1);
  const int sign_bit = 1 << (traits.bits - 1);
  if (traits.coding == Coding::minus_zero_is_nan && bits == sign_bit) {
    return not_a_number;
  }
  const int field = (bits & (sign_bit - 1)) >> (format.precision - 1);
  const int fraction = bits & (unit - 1);
  double magnitude = (field == 0 ? fraction : fraction + unit) *
                     power_of_two(std::max(field, 1) - traits.exponent_bias - format.precision + 1);
  if (magnitude > format.largest()) {
    magnitude = traits.coding == Coding::ieee && fraction == 0 ? infinity : not_a_number;
  }
  return (bits & sign_bit) != 0 ? -magnitude : magnitude;
}

}  // namespace opsweep
