#include "core/ops/softmax.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

using Row = std::vector<double>;

bool has_nan(const Row& row) {
  return std::ranges::any_of(row, [](double value) { return std::isnan(value); });
}

/// The input with `change` applied to each row in binary64.
std::vector<double> by_rows(const NodeView& node, const std::function<void(Row&)>& change) {
  const auto [outer, length, inner] = softmax_split(node);
  std::vector<double> values = node.data(0).reals();
  Row row(length);
  for (int64_t lane = 0; lane < outer * inner && length > 0; ++lane) {
    const int64_t first = lane / inner * length * inner + lane % inner;
    for (int64_t i = 0; i < length; ++i) {
      row[i] = values[first + i * inner];
    }
    change(row);
    for (int64_t i = 0; i < length; ++i) {
      values[first + i * inner] = row[i];
    }
  }
  return values;
}

FloatKernel row_kernel(void (*change)(Row&), Tolerance tolerance,
                       OutputTolerance likely_error = {}) {
  return {.run = [change](const NodeView& node,
                          Outputs out) { out[0].set_reals(by_rows(node, change)); },
          .tolerance = std::move(tolerance),
          .likely_error = std::move(likely_error)};
}

/// Subtract the largest, exponentiate, sum in index order, and divide.
void softmax(Row& row) {
  const double largest = std::ranges::max(row);
  double sum = 0;
  for (double& value : row) {
    value = portable_exp(value - largest);
    sum += value;
  }
  for (double& value : row) {
    value /= sum;
  }
}

/// The largest element's term of 1 stays out of the sum, so that a result near 0 keeps its digits.
void log_softmax(Row& row) {
  const auto top = std::ranges::max_element(row);
  const double largest = *top;
  double others = 0;
  for (double& value : row) {
    value -= largest;
    others += &value == &*top ? value : portable_exp(value);
  }
  const double logarithm = portable_log1p(others);
  for (double& value : row) {
    value -= logarithm;
  }
}

/// The first of the largest wins, and a NaN before any number.
void hardmax(Row& row) {
  auto top = std::ranges::find_if(row, [](double value) { return std::isnan(value); });
  top = top == row.end() ? std::ranges::max_element(row) : top;
  std::ranges::fill(row, 0);
  *top = 1;
}

/// Beside a +∞, the standard's text gives the other elements a share of 0, and its function body
/// gives them NaN. Both give NaN for the +∞ itself, and for a whole row that holds a NaN.
std::vector<double> open_beside_infinity(const NodeView& node, std::vector<double> bounds) {
  const std::vector<double> open = by_rows(node, [](Row& row) {
    const bool disputed = std::ranges::count(row, INFINITY) > 0 && !has_nan(row);
    for (double& value : row) {
      value = disputed && value != INFINITY ? 1 : 0;
    }
  });
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (open[i] != 0) {
      bounds[i] = INFINITY;
    }
  }
  return bounds;
}

/// The sum's error and 8 ULPs. Rounding x − max, and scaling it to another base, each cost a result
/// y up to |ln y| roundings. Exponentials may flush what float32 holds only as a subnormal.
std::vector<double> softmax_tolerance(const NodeView& node, const Tensor& expected) {
  const FloatFormat format = format_of(expected.dtype());
  const double of_sum = summation_error(expected.dtype(), softmax_split(node).length);
  const double flushed =
      format_of(expected.dtype() == DType::float64 ? DType::float64 : DType::float32)
          .smallest_normal();
  std::vector<double> bounds = expected.reals();
  for (double& y : bounds) {
    const double of_exponent = y > 0 ? -portable_log(y) * format.ulp(1) : 0;
    y = (of_sum + of_exponent) * y + 8 * format.ulp(y) + flushed;
  }
  return open_beside_infinity(node, std::move(bounds));
}

/// An addition costs the sum one rounding at most, and never more than the term that it adds. So
/// where a few terms make up the sum, its length does not matter.
std::vector<double> likely_softmax_error(const NodeView& node, size_t /*output*/,
                                         const Tensor& expected) {
  const double roundoff = format_of(expected.dtype()).ulp(1) / 2;
  const double worst = summation_error(expected.dtype(), softmax_split(node).length);
  const std::vector<double> spared = by_rows(node, [&](Row& row) {
    softmax(row);
    double lost = 2 * roundoff;
    for (const double y : row) {
      lost += std::min(y, roundoff);
    }
    const double of_quotient = lost < 1 ? lost / (1 - lost) : worst;
    for (double& y : row) {
      y *= std::max(worst - of_quotient, 0.0);
    }
  });
  std::vector<double> errors = softmax_tolerance(node, expected);
  std::ranges::transform(errors, spared, errors.begin(), std::minus());
  return errors;
}

/// The logarithm turns the sum's relative error into an absolute one.
std::vector<double> log_softmax_tolerance(const NodeView& node, const Tensor& expected) {
  const double of_sum = summation_error(expected.dtype(), softmax_split(node).length);
  std::vector<double> bounds = within_ulps(4, 4)(node, expected);
  for (double& bound : bounds) {
    bound += of_sum;
  }
  return open_beside_infinity(node, std::move(bounds));
}

/// The standard does not rank a NaN.
std::vector<double> hardmax_tolerance(const NodeView& node, const Tensor& /*expected*/) {
  return by_rows(node, [](Row& row) { std::ranges::fill(row, has_nan(row) ? 1 : 0); });
}

const bool registered = float_kernels().add({
    {"Softmax", row_kernel(softmax, softmax_tolerance, likely_softmax_error)},
    {"LogSoftmax", row_kernel(log_softmax, log_softmax_tolerance)},
    {"Hardmax", row_kernel(hardmax, hardmax_tolerance)},
});

}  // namespace
}  // namespace opsweep
