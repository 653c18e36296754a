#include "reference_ops/float/signal/turns.h"

#include <numbers>

namespace opsweep {
namespace {

/// Taylor's series, for an angle of at most π/4.
std::complex<double> turned_slightly(double angle) {
  const double squared = angle * angle;
  double cosine = 1;
  double sine = 1;
  for (int order = 20; order > 0; order -= 2) {
    cosine = 1 - cosine * squared / (order * (order - 1));
    sine = 1 - sine * squared / (order * (order + 1));
  }
  return {cosine, sine * angle};
}

}  // namespace

std::complex<double> turned(int64_t steps, int64_t period) {
  // The nearest quarter turn is taken out in integers, so no angle loses digits.
  const int64_t quarters = 4 * (steps % period);
  const int64_t nearest = (quarters + period / 2) / period;
  const double rest =
      static_cast<double>(quarters - nearest * period) / static_cast<double>(period);
  std::complex<double> point = turned_slightly(rest * std::numbers::pi / 2);
  for (int64_t quarter = 0; quarter < nearest; ++quarter) {
    point = {0 - point.imag(), point.real()};
  }
  return point;
}

}  // namespace opsweep
