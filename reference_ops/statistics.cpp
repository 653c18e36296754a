// Magnitudes are in the order of their bits, with the infinity and then the NaNs on top. Integers
// vectorise where comparisons of floats would not.

#include "reference_ops/statistics.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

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
  constexpr size_t lanes = 8;
  Moments moments;
  vectorised([&] {
    std::array<double, lanes> products{};
    std::array<double, lanes> first_squares{};
    std::array<double, lanes> second_squares{};
    const auto add = [&](size_t first, size_t count) {
#pragma GCC unroll 1
      for (size_t i = 0; i < count; ++i) {
        const double x = a[first + i];
        const double y = b[first + i];
        products[i] += x * y;
        first_squares[i] += x * x;
        second_squares[i] += y * y;
      }
    };
    size_t first = 0;
    for (; first + lanes <= a.size(); first += lanes) {
      add(first, lanes);
    }
    add(first, a.size() - first);
    const auto total = [](auto& sums) { return std::accumulate(sums.begin(), sums.end(), 0.0); };
    moments = {total(products), total(first_squares), total(second_squares)};
  });
  return moments;
}

}  // namespace opsweep
