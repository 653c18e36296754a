#include "reference_ops/float/likely_error.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/float_format.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// The root mean square of this many independent normal errors passes so many deviations once in
/// e^16 times, by Laurent and Massart's bound on χ².
double deviations_for(size_t independent) {
  const double rarity = 16 / static_cast<double>(std::max<size_t>(independent, 1));
  return std::sqrt(1 + 2 * std::sqrt(rarity) + 2 * rarity);
}

/// Equal results may be the same sum, with the same error. More than a thousand gain little.
size_t distinct_values(const Tensor& values) {
  std::set<double> seen;
  for (int64_t i = 0; i < values.size() && seen.size() < 1000; ++i) {
    if (std::isfinite(values.real(i))) {
      seen.insert(values.real(i));
    }
  }
  return seen.size();
}

std::vector<double> of_sums(const NodeView& node, const Tensor& expected, double divisor,
                            size_t independent) {
  const Graph wide = widened(node, DType::float32);
  const NodeView view(wide, wide.nodes[0]);
  const Tensor counts = on_changed_operands(view, [](double x) { return x != 0 ? 1.0 : 0.0; });
  const Tensor squares = on_changed_operands(view, [](double x) { return x * x; });
  const double deviations = deviations_for(independent);
  const FloatFormat format = format_of(expected.dtype());
  std::vector<double> errors(expected.size());
  for (int64_t i = 0; i < expected.size(); ++i) {
    const Terms terms{counts.real(i) * divisor, expected.real(i), squares.real(i) / divisor};
    errors[i] =
        std::sqrt(terms.squared_error(expected.dtype(), deviations)) + 2 * format.ulp(terms.sum);
  }
  return errors;
}

}  // namespace

double Terms::squared_error(DType type, double deviations) const {
  const FloatFormat format = format_of(type);
  const double roundoff = format.ulp(1) / 2;
  // Adding one by one is the worst order. Its partial sums walk at random from 0 to the sum, so
  // their mean square is squares/6 + sum²/3. The first is doubled, since walks differ.
  const double rounded = count * (squares + sum * sum) / 3 + squares;
  // A rounding is uniform within ±roundoff of what it rounds, or within a subnormal step.
  const double variance = (roundoff * roundoff * rounded + count * std::pow(format.ulp(0), 2)) / 3;
  // Terms of one sign are lost against a sum that has outgrown them, and those errors do not
  // cancel. So the part of the sum that no random walk explains keeps the worst-case bound.
  const double drift = std::max(std::abs(sum) - 4 * std::sqrt(squares), 0.0);
  const double bias = drift * roundoff * summation_roundings(std::llround(count));
  return deviations * deviations * variance + bias * bias;
}

std::vector<double> likely_sum_error(const NodeView& node, size_t /*output*/,
                                     const Tensor& expected) {
  return of_sums(node, expected, 1, distinct_values(expected));
}

std::vector<double> likely_mean_error(const NodeView& node, size_t /*output*/,
                                      const Tensor& expected) {
  return of_sums(node, expected, static_cast<double>(node.op().terms(node)),
                 distinct_values(expected));
}

std::vector<double> likely_scan_error(const NodeView& node, size_t /*output*/,
                                      const Tensor& expected) {
  // Each result inherits the error of the one before.
  return of_sums(node, expected, 1, 1);
}

}  // namespace opsweep
