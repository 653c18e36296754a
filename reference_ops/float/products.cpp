#include "reference_ops/float/products.h"

#include <cmath>
#include <optional>

#include "core/float_format.h"
#include "reference_ops/float/compensated_sum.h"
#include "reference_ops/float/estimates.h"
#include "reference_ops/float/exact_sum.h"

namespace opsweep {
namespace {

/// The rounding of an estimate, if every value within its error rounds the same way. `magnitude`
/// is at least Σ|term|. A zero is left undecided, since its sign needs the terms.
std::optional<double> decided(DType type, double estimate, double magnitude, size_t terms) {
  const double error = static_cast<double>(terms + 4) * 0x1p-52 * magnitude;
  const auto rounded = [type](double value) {
    return type == DType::float32 ? static_cast<float>(value) : round_to(type, value);
  };
  const double low = rounded(estimate - error);
  return low != 0 && std::isfinite(error) && low == rounded(estimate + error) ? std::optional(low)
                                                                              : std::nullopt;
}

template <class Factor>
double round_sum(DType type, std::span<const double> a, Factor b, int64_t divisor) {
  double estimate = a.empty() ? 0.0 : -0.0;
  double magnitude = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    estimate += a[i] * b(i);
    magnitude += std::abs(a[i] * b(i));
  }
  estimate /= static_cast<double>(divisor);
  if (type == DType::float64 || magnitude == 0) {
    return estimate;
  }
  if (const auto quick = decided(type, estimate, magnitude / double(divisor), a.size())) {
    return *quick;
  }
  ExactSum sum;
  for (size_t i = 0; i < a.size(); ++i) {
    sum.add_product(a[i], b(i));
  }
  return round_to(type, sum.rounded_to_odd(divisor));
}

/// A compensated sum settles nearly all that a plain one leaves open, exact ties and zeros too.
double carefully_rounded_dot(DType type, std::span<const double> a, std::span<const double> b) {
  if (type != DType::float64) {
    const auto [sum, lost, lost_magnitude] = compensated_dot(a, b);
    if (lost_magnitude == 0) {
      return round_to(type, sum);
    }
    const double terms = 2 * static_cast<double>(a.size()) + 32;
    if (const auto result = decided(type, sum + lost, terms * lost_magnitude + std::abs(sum), 0)) {
      return *result;
    }
  }
  return rounded_dot(type, a, b);
}

}  // namespace

double rounded_dot(DType type, std::span<const double> a, std::span<const double> b,
                   int64_t divisor) {
  return round_sum(type, a, [&](size_t i) { return b[i]; }, divisor);
}

double rounded_sum(DType type, std::span<const double> terms, int64_t divisor) {
  return round_sum(type, terms, [](size_t) { return 1.0; }, divisor);
}

std::vector<double> rounded_products(DType type, const Rows& a, const Rows& b) {
  std::vector<double> results = estimated_products(a, b);
  // By Cauchy and Schwarz, the product of two norms bounds Σ|a·b|.
  const std::vector<double> left_norms = row_norms(a);
  const std::vector<double> right_norms = row_norms(b);
  for (int64_t i = 0; i < a.count; ++i) {
    for (int64_t j = 0; j < b.count; ++j) {
      double& result = results[i * b.count + j];
      const auto quick = type == DType::float64
                             ? std::nullopt
                             : decided(type, result, left_norms[i] * right_norms[j], a.length);
      result = quick ? *quick : carefully_rounded_dot(type, a.row(i), b.row(j));
    }
  }
  return results;
}

}  // namespace opsweep
