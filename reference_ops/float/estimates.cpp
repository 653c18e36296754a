#include "reference_ops/float/estimates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/shape.h"
#include "core/vector_path.h"

namespace opsweep {
namespace {

constexpr int64_t terms_at_once = 128;

/// Adds `rows` rows of `a`, times a panel of two vectors of columns, to `sums`.
template <class Vector, int rows>
void multiply_panel(const double* a, int64_t pitch, const double* panel, int64_t terms,
                    double* sums, int64_t sums_pitch) {
  constexpr int64_t lanes = sizeof(Vector) / sizeof(double);
  Vector held[rows * 2];
#pragma GCC unroll 24
  for (int i = 0; i < rows * 2; ++i) {
    std::memcpy(&held[i], sums + i / 2 * sums_pitch + i % 2 * lanes, sizeof(Vector));
  }
  for (int64_t term = 0; term < terms; ++term) {
    Vector columns[2];
    std::memcpy(&columns[0], panel + term * 2 * lanes, sizeof(Vector));
    std::memcpy(&columns[1], panel + (term * 2 + 1) * lanes, sizeof(Vector));
#pragma GCC unroll 24
    for (int i = 0; i < rows * 2; ++i) {
      held[i] += a[i / 2 * pitch + term] * columns[i % 2];
    }
  }
#pragma GCC unroll 24
  for (int i = 0; i < rows * 2; ++i) {
    std::memcpy(sums + i / 2 * sums_pitch + i % 2 * lanes, &held[i], sizeof(Vector));
  }
}

template <class Vector, int rows>
void multiply(const Rows& a, const Rows& b, double* sums, int64_t pitch) {
  constexpr int64_t width = 2 * sizeof(Vector) / sizeof(double);
  alignas(64) std::array<double, terms_at_once * width> panel;
  for (int64_t first = 0; first < a.length; first += terms_at_once) {
    const int64_t terms = std::min(terms_at_once, a.length - first);
    for (int64_t column = 0; column < b.count; column += width) {
      for (int64_t i = 0; i < width; ++i) {
        const double* source = b.row(std::min(column + i, b.count - 1)).data() + first;
        for (int64_t term = 0; term < terms; ++term) {
          panel[term * width + i] = source[term];
        }
      }
      for (int64_t row = 0; row < a.count;) {
        const double* left = a.row(row).data() + first;
        double* to = sums + row * pitch + column;
        if (row + rows <= a.count) {
          multiply_panel<Vector, rows>(left, a.length, panel.data(), terms, to, pitch);
          row += rows;
        } else {
          multiply_panel<Vector, 1>(left, a.length, panel.data(), terms, to, pitch);
          ++row;
        }
      }
    }
  }
}

template <int bytes>
struct Doubles {
  typedef double Vector __attribute__((vector_size(bytes)));
};

}  // namespace

std::vector<double> estimated_products(const Rows& a, const Rows& b) {
  const int64_t pitch = align_up(b.count, 16);
  std::vector<double> sums(a.count * pitch);
  const auto with = [&]<int bytes, int rows>() {
    return [&] { multiply<typename Doubles<bytes>::Vector, rows>(a, b, sums.data(), pitch); };
  };
  const VectorPath path = vector_path();
#ifdef __x86_64__
  if (path >= VectorPath::avx512) {
    compiled_for_avx512(with.operator()<64, 8>());
  } else if (path == VectorPath::avx2) {
    compiled_for_avx2(with.operator()<32, 4>());
  }
#endif
  if (path == VectorPath::portable) {
    with.operator()<16, 4>()();
  }
  for (int64_t row = 1; row < a.count && pitch != b.count; ++row) {
    std::copy_n(&sums[row * pitch], b.count, &sums[row * b.count]);
  }
  sums.resize(a.count * b.count);
  return sums;
}

std::vector<double> row_norms(const Rows& rows) {
  std::vector<double> norms(rows.count);
  vectorised([&] {
    constexpr size_t lanes = 16;
    for (int64_t row = 0; row < rows.count; ++row) {
      const std::span<const double> values = rows.row(row);
      std::array<double, lanes> squares{};
      size_t first = 0;
      for (; first + lanes <= values.size(); first += lanes) {
        for (size_t i = 0; i < lanes; ++i) {
          squares[i] += values[first + i] * values[first + i];
        }
      }
      const double rest =
          std::inner_product(values.begin() + first, values.end(), values.begin() + first, 0.0);
      norms[row] = std::sqrt(
          std::accumulate(squares.begin(), squares.begin() + std::min(first, lanes), rest));
    }
  });
  return norms;
}

}  // namespace opsweep
