#include "reference_ops/float/estimates.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/shape.h"
#include "core/vector_path.h"
#include "reference_ops/eigen/algebra.h"

namespace opsweep {
namespace {

const Algebra& widest_algebra() {
#ifdef __x86_64__
  if (const VectorPath path = vector_path(); path != VectorPath::portable) {
    return path == VectorPath::avx2 ? avx2_algebra : avx512_algebra;
  }
#endif
  return portable_algebra;
}

}  // namespace

std::vector<double> estimated_products(const Rows<double>& a, const Rows<double>& b) {
  std::vector<double> totals(a.count * b.count);
  widest_algebra().add_products(a, b, totals.data());
  return totals;
}

int64_t estimate_depth(int64_t length) {
  // With a small first-level cache, Eigen adds a run to its total in two halves.
  return std::min(length, Algebra::run_terms) + 2 * ceil_div(length, Algebra::run_terms);
}

std::vector<double> row_norms(const Rows<double>& rows) {
  std::vector<double> norms(rows.count);
  widest_algebra().write_norms(rows, norms.data());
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
