#include "reference_ops/float/portable_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace opsweep {
namespace {

// The first part of ln 2 is short, so its product with an exponent is exact.
constexpr double ln2_high = 0x1.62e42feep-1;
constexpr double ln2_low = 0x1.a39ef35793c76p-33;

/// (e^r − 1) / r, for |r| up to ln 2 / 2.
double exp_series(double r) {
  double series = 1;
  for (int order = 13; order > 1; --order) {
    series = 1 + series * (r / order);
  }
  return series;
}

/// ln(1 + f) = 2·atanh(f / (2 + f)), for 1 + f between √½ and √2.
double log_series(double f) {
  const double s = f / (2 + f);
  double series = 0;
  for (int order = 23; order > 1; order -= 2) {
    series = (series + 1.0 / order) * (s * s);
  }
  return 2 * (s + s * series);
}

}  // namespace

double portable_exp(double x) {
  if (std::isnan(x)) {
    return x;
  }
  x = std::clamp(x, -800.0, 800.0);
  const double n = std::nearbyint(x * std::numbers::log2e);
  const double r = (x - n * ln2_high) - n * ln2_low;
  return std::ldexp(1 + exp_series(r) * r, static_cast<int>(n));
}

double portable_expm1(double x) {
  return std::abs(x) < ln2_high / 2 ? exp_series(x) * x : portable_exp(x) - 1;
}

double portable_log(double x) {
  if (!(x > 0) || std::isinf(x)) {
    return std::log(x);  // exact special values
  }
  int exponent = 0;
  double fraction = std::frexp(x, &exponent);
  if (fraction < std::numbers::sqrt2 / 2) {
    fraction *= 2;
    --exponent;
  }
  return exponent * ln2_high + (log_series(fraction - 1) + exponent * ln2_low);
}

double portable_log1p(double x) {
  if (std::abs(x) < 0x1p-54) {
    return x;
  }
  return std::abs(x) < 0.25 ? log_series(x) : portable_log(1 + x);
}

double portable_tanh(double x) {
  const double t = portable_expm1(-2 * std::abs(x));
  return std::copysign(t / (t + 2), x);
}

double portable_sigmoid(double x) {
  const double small = portable_exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

double portable_pow(double x, double y) {
  const bool whole = y == std::floor(y);
  if (!std::isfinite(x) || !std::isfinite(y) || x == 0 || y == 0 || y == 1 || (x < 0 && !whole)) {
    return std::pow(x, y);  // exact special values
  }
  if (y == 2 || y == 0.5) {
    return y == 2 ? x * x : std::sqrt(x);
  }
  const double magnitude = portable_exp(y * portable_log(std::abs(x)));
  return x < 0 && std::fmod(y, 2) != 0 ? -magnitude : magnitude;
}

}  // namespace opsweep
