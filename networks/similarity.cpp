#include "networks/similarity.h"

#include <algorithm>

#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

template <class Test>
bool has_value_that(const Tensor& values, Test test) {
  for (int64_t i = 0; is_float(values.dtype()) && i < values.size(); ++i) {
    if (test(values.real(i))) {
      return true;
    }
  }
  return false;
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
  const Tensor a = dequantise(expected);
  const Tensor b = dequantise(actual);
  Similarity sums;
  for (int64_t i = 0; i < a.size(); ++i) {
    sums.add(a.real(i), b.real(i));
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

bool is_finite(const Tensor& values) {
  return !has_value_that(values, [](double value) { return !std::isfinite(value); });
}

bool holds_nan(const Tensor& values) {
  return has_value_that(values, [](double value) { return std::isnan(value); });
}

}  // namespace opsweep
