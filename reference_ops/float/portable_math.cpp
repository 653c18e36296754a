#include "reference_ops/float/portable_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace opsweep {

double portable_exp(double x) {
  if (std::isnan(x)) {
    return x;
  }
  // x = n·ln 2 + r. The first part of ln 2 is short, so its product with n is exact.
  constexpr double ln2_high = 0x1.62e42feep-1;
  constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  x = std::clamp(x, -800.0, 800.0);
  const double n = std::nearbyint(x * std::numbers::log2e);
  const double r = (x - n * ln2_high) - n * ln2_low;
  double series = 1;
  for (int order = 13; order > 0; --order) {
    series = 1 + series * (r / order);
  }
  return std::ldexp(series, static_cast<int>(n));
}

}  // namespace opsweep
