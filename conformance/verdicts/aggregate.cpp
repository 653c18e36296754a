#include "conformance/verdicts/aggregate.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"

namespace opsweep {
namespace {

/// The root mean square of the finite values, or of the steps between neighbours if that is less.
double variation_of(const Tensor& values) {
  double squares = 0;
  double steps = 0;
  double count = 0;
  double before = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    if (const double value = values.real(i); std::isfinite(value)) {
      squares += value * value;
      steps += count > 0 ? (value - before) * (value - before) : 0;
      before = value;
      ++count;
    }
  }
  return std::sqrt((steps > 0 ? std::min(squares, steps) : squares) / std::max(count, 1.0));
}

/// The root mean square of the errors, each in units of `allowed(index)`. Elements that are below
/// `least` in both tensors are left out, so that the many of a wide softmax do not hide the few.
template <class Allowed>
double relative_error(const Tensor& expected, const Tensor& actual, double least, Allowed allowed) {
  const double largest = format_of(actual.dtype()).largest();
  double squares = 0;
  double count = 0;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const double value = expected.real(i);
    const double unit = allowed(i);
    const bool is_faint = std::abs(value) < least && std::abs(actual.real(i)) < least;
    // A result that is open, or may overflow, says nothing.
    if (!is_faint && std::abs(value) + unit <= largest) {
      const double error = (actual.real(i) - value) / unit;
      squares += std::isnan(error) ? INFINITY : error * error;
      ++count;
    }
  }
  return std::sqrt(squares / std::max(count, 1.0));
}

}  // namespace

std::optional<Mismatch> compare_in_aggregate(const Envelope& envelope, const Tensor& actual) {
  if (!envelope.likely_errors.valid()) {
    return std::nullopt;
  }
  // The likely errors are those of the definition. Winograd's convolution, or an adder that
  // truncates, has many times those and is still correct. So errors that leave a result four good
  // bits are for the bound on each element alone to judge.
  const Tensor& expected = envelope.expected;
  const double least = variation_of(expected) / 16;
  if (least == 0 || relative_error(expected, actual, least, [&](int64_t) { return least; }) <= 1) {
    return std::nullopt;
  }
  const std::vector<double>& likely = envelope.likely_errors.get();
  const double excess = relative_error(expected, actual, least, [&](int64_t i) {
    return likely.empty() ? least : std::max(least, likely[i]);
  });
  if (excess <= 1) {
    return std::nullopt;
  }
  return Mismatch{
      .message = fmt::format("each element is within its bound, but together the errors "
                             "are {:.3g} times what roundings add up to",
                             excess),
      .pattern = "too far off on average"};
}

}  // namespace opsweep
