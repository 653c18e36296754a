#include "reference_ops/float/row_sizes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/vector_path.h"

namespace opsweep {
namespace {

double sum_of_squares(std::span<const double> values) {
  constexpr size_t lanes = 16;
  std::array<double, lanes> squares{};
  size_t first = 0;
  for (; first + lanes <= values.size(); first += lanes) {
    for (size_t i = 0; i < lanes; ++i) {
      squares[i] += values[first + i] * values[first + i];
    }
  }
  const double rest =
      std::inner_product(values.begin() + first, values.end(), values.begin() + first, 0.0);
  return std::accumulate(squares.begin(), squares.begin() + std::min(first, lanes), rest);
}

}  // namespace

std::vector<double> row_norms(const Rows<double>& rows) {
  std::vector<double> norms(rows.count);
  vectorised([&] {
    const auto [values, count, length, interleaved] = rows;
    double* __restrict sums = norms.data();
    for (int64_t term = 0; interleaved && term < length; ++term) {
      for (int64_t row = 0; row < count; ++row) {
        sums[row] += values[term * count + row] * values[term * count + row];
      }
    }
    for (int64_t row = 0; !interleaved && row < count; ++row) {
      sums[row] = sum_of_squares(rows.all().subspan(row * length, length));
    }
    for (int64_t row = 0; row < count; ++row) {
      sums[row] = std::sqrt(sums[row]);
    }
  });
  return norms;
}

double finest_step(std::span<const double> values) {
  // Positive numbers are in the order of their bits, and a zero less one wraps to the top.
  uint64_t least = std::bit_cast<uint64_t>(HUGE_VAL) - 1;
  vectorised([&] {
    uint64_t found = least;
    for (const double value : values) {
      const auto bits = std::bit_cast<uint64_t>(std::abs(value));
      const double lowest_bit = std::abs(value) - std::bit_cast<double>(bits & (bits - 1));
      found = std::min(found, std::bit_cast<uint64_t>(lowest_bit) - 1);
    }
    least = found;
  });
  return std::bit_cast<double>(least + 1);
}

}  // namespace opsweep
