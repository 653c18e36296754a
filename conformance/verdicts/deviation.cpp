#include "conformance/verdicts/deviation.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/float_format.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// The steps from one magnitude up to another, through all the values of the format.
double ulps_up(const FloatFormat& format, double low, double high) {
  const auto exponent_of = [&](double value) {
    return value == 0 ? format.min_exponent() : std::max(std::ilogb(value), format.min_exponent());
  };
  const int from = exponent_of(low);
  const int to = exponent_of(high);
  const int fraction_bits = format.precision - 1;
  return std::ldexp(to - from, fraction_bits) +
         (std::ldexp(high, fraction_bits - to) - std::ldexp(low, fraction_bits - from));
}

Distance between_floats(const FloatFormat& format, double expected, double actual) {
  if (!std::isfinite(expected) || !std::isfinite(actual)) {
    return {INFINITY, INFINITY, 1};
  }
  const double low = std::min(std::abs(expected), std::abs(actual));
  const double high = std::max(std::abs(expected), std::abs(actual));
  const double ulps = std::signbit(expected) == std::signbit(actual)
                          ? ulps_up(format, low, high)
                          : ulps_up(format, 0, low) + ulps_up(format, 0, high);
  return {ulps, std::abs(actual - expected), std::abs(expected)};
}

/// Binary64 cannot tell neighbouring 64-bit integers apart.
double steps_between(const Tensor& expected, const Tensor& actual, int64_t index) {
  const auto one = static_cast<uint64_t>(expected.integer(index));
  const auto other = static_cast<uint64_t>(actual.integer(index));
  const bool is_above = expected.dtype() == DType::uint64
                            ? one > other
                            : expected.integer(index) > actual.integer(index);
  return static_cast<double>(is_above ? one - other : other - one);
}

}  // namespace

std::optional<Deviation> wider(const std::optional<Deviation>& one,
                               const std::optional<Deviation>& other) {
  if (!one || !other) {
    return one ? one : other;
  }
  return Deviation{std::max(one->steps, other->steps), std::max(one->ulps, other->ulps),
                   std::max(one->absolute, other->absolute),
                   std::max(one->relative, other->relative)};
}

bool is_counted_in_steps(const TensorType& type) {
  return !is_float(type.dtype) && type.dtype != DType::boolean &&
         (type.quantisation || bits_of(type.dtype) <= 16);
}

void for_each_distance(const Tensor& expected, const Tensor& actual,
                       const std::function<void(int64_t, const Distance&)>& visit) {
  if (expected.chars() == actual.chars()) {
    return;
  }
  const TensorType& type = expected.type();
  const size_t width = size_of(type.dtype);
  const std::optional<FloatFormat> format =
      is_float(type.dtype) ? std::optional(format_of(type.dtype)) : std::nullopt;
  const ChannelOf channel_of(type);
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (std::memcmp(&expected.bytes()[i * width], &actual.bytes()[i * width], width) == 0) {
      continue;
    }
    const double value = expected.real(i);
    if (!format) {
      const double steps = steps_between(expected, actual, i);
      const double scale = type.quantisation ? type.scale(channel_of(i)) : 1;
      const double zero = type.quantisation ? type.quantisation->zero(channel_of(i)) : 0;
      visit(i, {steps, steps * scale, std::abs(value - zero) * scale});
    } else if (!std::isnan(value) || !std::isnan(actual.real(i))) {
      visit(i, between_floats(*format, value, actual.real(i)));
    }
  }
}

std::optional<Deviation> deviation_of(const Tensor& expected, const Tensor& actual,
                                      const std::function<bool(int64_t)>& counts) {
  if (expected.dtype() == DType::boolean) {
    return std::nullopt;
  }
  Deviation largest;
  double units = 0;
  for_each_distance(expected, actual, [&](int64_t index, const Distance& distance) {
    if (distance.absolute > 0 && counts(index)) {
      units = std::max(units, distance.units);
      largest.absolute = std::max(largest.absolute, distance.absolute);
      largest.relative = std::max(largest.relative, distance.absolute / distance.magnitude);
    }
  });
  if (is_float(expected.dtype())) {
    largest.ulps = units;
  } else if (is_counted_in_steps(expected.type())) {
    largest.steps = units;
  }
  return largest;
}

}  // namespace opsweep
