#include "networks/similarity.h"

#include <algorithm>

#include "reference_ops/quantisation.h"
#include "reference_ops/statistics.h"

namespace opsweep {
namespace {

std::span<const float> singles_of(const Tensor& values) {
  return {values.data<float>(), static_cast<size_t>(values.size())};
}

/// NaN if any value is.
double largest_magnitude_in(const Tensor& values) {
  if (values.dtype() == DType::float32) {
    return largest_magnitude(singles_of(values));
  }
  double largest = 0;
  for (int64_t i = 0; is_float(values.dtype()) && i < values.size() && !std::isnan(largest); ++i) {
    largest = std::max(std::abs(values.real(i)), largest);
  }
  return largest;
}

}  // namespace

void Similarity::add(double expected, double actual) {
  // The last code of a mask's range may stand for more than float32 holds.
  constexpr double near_overflow = 3e38;
  if (std::isinf(actual) && expected * std::copysign(1, actual) > near_overflow) {
    actual = expected;
  }
  if (expected != actual || !std::isinf(expected)) {
    products += expected * actual;
    expected_squares += expected * expected;
    actual_squares += actual * actual;
  }
}

Similarity& Similarity::operator+=(const Similarity& other) {
  products += other.products;
  expected_squares += other.expected_squares;
  actual_squares += other.actual_squares;
  return *this;
}

std::optional<double> Similarity::cosine() const {
  if (!std::isfinite(expected_squares) || !std::isfinite(actual_squares)) {
    return std::nullopt;
  }
  if (expected_squares == 0 || actual_squares == 0) {
    return expected_squares == actual_squares ? 1 : 0;
  }
  return std::clamp(products / std::sqrt(expected_squares) / std::sqrt(actual_squares), -1.0, 1.0);
}

double Similarity::relative_error() const {
  const double squares = std::max(expected_squares - 2 * products + actual_squares, 0.0);
  return squares == 0 ? 0 : std::sqrt(squares / expected_squares);
}

Similarity similarity_of(const Tensor& expected, const Tensor& actual) {
  if (expected.shape() != actual.shape()) {
    return {NAN, NAN, NAN};
  }
  return similarity_in(dequantise(expected), dequantise(actual), 0, expected.size());
}

Similarity similarity_in(const Tensor& expected, const Tensor& actual, int64_t first,
                         int64_t count) {
  // Channels on the last axis come one value at a time, for which a vector loop is slower.
  constexpr int64_t fewest_for_vectors = 8;
  if (count >= fewest_for_vectors && expected.dtype() == DType::float32 &&
      actual.dtype() == DType::float32) {
    const Moments moments = moments_of(singles_of(expected).subspan(first, count),
                                       singles_of(actual).subspan(first, count));
    if (std::isfinite(moments.first_squares + moments.second_squares)) {
      return {moments.products, moments.first_squares, moments.second_squares};
    }
  }
  Similarity sums;
  for (int64_t i = first; i < first + count; ++i) {
    sums.add(expected.real(i), actual.real(i));
  }
  return sums;
}

bool holds_labels(const Tensor& output) {
  return !output.type().quantisation &&
         TypeSet{DType::int32, DType::int64, DType::boolean}.contains(output.dtype());
}

Similarity similarity_of_outputs(const Tensor& expected, const Tensor& actual) {
  if (!holds_labels(expected) || expected.shape() != actual.shape()) {
    return similarity_of(expected, actual);
  }
  const auto count = static_cast<double>(expected.size());
  Similarity sums{0, count, count};
  for (int64_t i = 0; i < expected.size(); ++i) {
    sums.products += expected.integer(i) == actual.integer(i) ? 1 : 0;
  }
  return sums;
}

bool is_finite(const Tensor& values) { return std::isfinite(largest_magnitude_in(values)); }

bool holds_nan(const Tensor& values) { return std::isnan(largest_magnitude_in(values)); }

}  // namespace opsweep
