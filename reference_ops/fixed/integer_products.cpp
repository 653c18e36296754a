#include "reference_ops/fixed/integer_products.h"

#include <algorithm>

#include "core/vector_path.h"

namespace opsweep {
namespace {

constexpr int64_t side = 4;

template <class Factor>
int64_t largest_magnitude(const Factor* values, int64_t count) {
  Factor low = -1;
  Factor high = 1;
  for (int64_t i = 0; i < count; ++i) {
    low = std::min(low, values[i]);
    high = std::max(high, values[i]);
  }
  return std::max<int64_t>(-int64_t{low}, high);
}

/// Four rows by four, over the terms [first, last).
template <class Sum, class Factor>
std::array<Sum, side * side> block_of(const std::array<const Factor*, side>& a,
                                      const std::array<const Factor*, side>& b, int64_t first,
                                      int64_t last) {
  std::array<Sum, side * side> sums{};
  for (int64_t term = first; term < last; ++term) {
#pragma GCC unroll 16
    for (int64_t i = 0; i < side * side; ++i) {
      sums[i] += Sum{a[i % side][term]} * b[i / side][term];
    }
  }
  return sums;
}

}  // namespace

template <class Factor>
std::vector<int64_t> integer_products(const Factor* a, int64_t a_rows, const Factor* b,
                                      int64_t b_rows, int64_t length) {
  std::vector<int64_t> results(a_rows * b_rows);
  // Past the last row, a block repeats it.
  const auto rows_from = [length](const Factor* matrix, int64_t first, int64_t rows) {
    std::array<const Factor*, side> starts{};
    for (int64_t i = 0; i < side; ++i) {
      starts[i] = matrix + std::min(first + i, rows - 1) * length;
    }
    return starts;
  };
  const auto multiply = [&]<class Sum>(Sum, int64_t terms_at_once) {
    for (int64_t j = 0; j < b_rows; j += side) {
      for (int64_t i = 0; i < a_rows; i += side) {
        for (int64_t first = 0; first < length; first += terms_at_once) {
          const auto sums = block_of<Sum>(rows_from(a, i, a_rows), rows_from(b, j, b_rows), first,
                                          std::min(first + terms_at_once, length));
          for (int64_t k = 0; k < side * side; ++k) {
            if (i + k % side < a_rows && j + k / side < b_rows) {
              results[(j + k / side) * a_rows + i + k % side] += sums[k];
            }
          }
        }
      }
    }
  };
  vectorised([&] {
    const int64_t fitting_32_bits =
        INT32_MAX / largest_magnitude(a, a_rows * length) / largest_magnitude(b, b_rows * length);
    if constexpr (sizeof(Factor) == 2) {
      if (fitting_32_bits >= 256) {
        multiply(int32_t{}, fitting_32_bits / 64 * 64);
        return;
      }
    }
    multiply(int64_t{}, length);
  });
  return results;
}

template std::vector<int64_t> integer_products(const int16_t*, int64_t, const int16_t*, int64_t,
                                               int64_t);
template std::vector<int64_t> integer_products(const int32_t*, int64_t, const int32_t*, int64_t,
                                               int64_t);

}  // namespace opsweep
