#pragma once

#include <span>
#include <vector>

#include "core/tensor.h"
#include "reference_ops/rows.h"

namespace opsweep {

/// A binary64 estimate's error over Σ|term|, with room for the roundings of the bound itself.
double relative_error(size_t roundings);

/// Σ a·b over `divisor`, correctly rounded to a float type. float64 sums in order instead.
double rounded_dot(DType type, std::span<const double> a, std::span<const double> b,
                   int64_t divisor = 1);

/// Σ terms over `divisor`, in the same way.
double rounded_sum(DType type, std::span<const double> terms, int64_t divisor = 1);

/// The rounded_dot of every row of `a` with every row of `b`, at [row of a × b.count + row of b].
std::vector<double> rounded_products(DType type, const Rows<double>& a, const Rows<double>& b);

/// The same sums term by term, each from `start` through `step(sum, factor of a, factor of b)`.
template <class Step>
std::vector<double> products_in_order(const Rows<double>& a, const Rows<double>& b, double start,
                                      Step step) {
  std::vector<double> sums(a.count * b.count, start);
  for (int64_t i = 0; i < a.count; ++i) {
    for (int64_t term = 0; term < a.length; ++term) {
      for (int64_t j = 0; j < b.count; ++j) {
        double& held = sums[i * b.count + j];
        held = step(held, a.at(i, term), b.at(j, term));
      }
    }
  }
  return sums;
}

/// Tensor::set_real for a run of results.
void write_reals(std::span<const double> values, Tensor& to, int64_t first);

}  // namespace opsweep
