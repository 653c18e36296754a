// Magnitudes are in the order of their bits, with the infinity and then the NaNs on top. Integers
// vectorise where comparisons of floats would not.

#include "reference_ops/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/vector_path.h"

namespace opsweep {

float largest_magnitude(std::span<const float> values) {
  int32_t largest = 0;
  vectorised([&] {
    int32_t found = 0;
    for (const float value : values) {
      found = std::max(found, std::bit_cast<int32_t>(value) & INT32_MAX);
    }
    largest = found;
  });
  return std::bit_cast<float>(largest);
}

Extremes finite_extremes(std::span<const float> values) {
  Extremes extremes;
  vectorised([&] {
    int32_t below = 0;
    int32_t above = 0;
    for (const float value : values) {
      const auto bits = std::bit_cast<int32_t>(value);
      const int32_t magnitude = bits & INT32_MAX;
      const int32_t finite = magnitude & ((magnitude - std::bit_cast<int32_t>(HUGE_VALF)) >> 31);
      below = std::max(below, finite & (bits >> 31));
      above = std::max(above, finite & ~(bits >> 31));
    }
    extremes = {0 - std::bit_cast<float>(below), std::bit_cast<float>(above)};
  });
  return extremes;
}

Moments moments_of(std::span<const float> a, std::span<const float> b) {
  constexpr size_t lanes = 4;
  using Doubles = double __attribute__((vector_size(lanes * sizeof(double))));
  Moments moments;
  vectorised([&] {
    Doubles products = {};
    Doubles first_squares = {};
    Doubles second_squares = {};
    size_t i = 0;
    for (; i + lanes <= a.size(); i += lanes) {
      const Doubles x{a[i], a[i + 1], a[i + 2], a[i + 3]};
      const Doubles y{b[i], b[i + 1], b[i + 2], b[i + 3]};
      products += x * y;
      first_squares += x * x;
      second_squares += y * y;
    }
    for (; i < a.size(); ++i) {
      products[0] += double{a[i]} * b[i];
      first_squares[0] += double{a[i]} * a[i];
      second_squares[0] += double{b[i]} * b[i];
    }
    const auto total = [](const Doubles& sums) { return sums[0] + sums[1] + sums[2] + sums[3]; };
    moments = {total(products), total(first_squares), total(second_squares)};
  });
  return moments;
}

}  // namespace opsweep
