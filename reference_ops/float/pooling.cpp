#include "core/ops/pooling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/ops/operands.h"
#include "reference_ops/float/bounded.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/taps.h"

namespace opsweep {
namespace {

/// An offset in a row-major plane as its offset in a column-major one.
int64_t column_major(int64_t offset, const Shape& plane) {
  const std::vector<int64_t> index = unravel(offset, plane);
  int64_t result = 0;
  for (size_t axis = plane.size(); axis-- > 0;) {
    result = result * plane[axis] + index[axis];
  }
  return result;
}

/// As for_each_window. A global pool has one window, the whole plane.
template <class Reduce>
void for_each_pool(const NodeView& node, Reduce reduce) {
  if (node.has("kernel_shape")) {
    for_each_window(node, reduce);
    return;
  }
  std::vector<int64_t> taps(node.op().terms(node));
  std::iota(taps.begin(), taps.end(), 0);
  for (int64_t plane = 0; plane < element_count(node.shape(0), 0, 2); ++plane) {
    reduce(plane, plane * std::ssize(taps), taps);
  }
}

void max_pool(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const Shape plane_shape(input.shape().begin() + 2, input.shape().end());
  const bool transposed = flag_of(node, "storage_order");
  const bool has_indices = node.has_output(1);
  for_each_pool(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    double largest = -std::numeric_limits<double>::infinity();
    bool has_nan = false;
    for (const int64_t tap : taps) {
      if (tap >= 0) {
        const double value = input.real(plane + tap);
        largest = std::max(largest, value);
        has_nan |= std::isnan(value);
      }
    }
    out[0].set_real(index, has_nan ? NAN : largest);
    if (!has_indices) {
      return;
    }
    const auto chosen = std::ranges::find_if(taps, [&](int64_t tap) {
      return tap >= 0 &&
             (has_nan ? std::isnan(input.real(plane + tap)) : input.real(plane + tap) == largest);
    });
    if (chosen == taps.end()) {
      out[1].set_integer(index, -1);
    } else {
      out[1].set_integer(index,
                         plane + (transposed ? column_major(*chosen, plane_shape) : *chosen));
    }
  });
}

/// Which element is largest is open where a NaN is among them, or there is only −∞ or padding.
std::vector<double> max_pool_tolerance(const NodeView& node, size_t output,
                                       const Tensor& expected) {
  if (output == 0) {
    return exact_but_for_nan(node, expected);
  }
  Graph graph = isolated(node);
  std::vector<double> bounds = evaluate_isolated(graph).reals();
  for (double& bound : bounds) {
    bound = bound > -INFINITY ? 0 : INFINITY;
  }
  return bounds;
}

void average_pool(const NodeView& node, const Summation& summation, Outputs out) {
  const Tensor& input = node.data(0);
  const bool include_padding = flag_of(node, "count_include_pad");
  std::vector<double> terms;
  for_each_pool(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    terms.clear();
    for (const int64_t tap : taps) {
      if (tap >= 0) {
        terms.push_back(input.real(plane + tap));
      }
    }
    out[0].set_real(index, summation.sum(terms, averaged_count(taps, include_padding)));
  });
}

void lp_pool(const NodeView& node, const Emit& emit) {
  const Tensor& input = node.data(0);
  const double p = pool_exponent(node);
  std::vector<Bounded> terms;
  for_each_pool(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    terms.clear();
    for (const int64_t tap : taps) {
      if (tap >= 0) {
        terms.emplace_back(input.real(plane + tap), input.dtype());
      }
    }
    emit(0, index, p_norm(terms, p));
  });
}

const bool pooling_sums_in_order =
    summing_kernels().add({{"AveragePool", average_pool}, {"GlobalAveragePool", average_pool}});

const bool registered = float_kernels().add({
    {"MaxPool", {.run = max_pool, .output_tolerance = max_pool_tolerance}},
    {"GlobalMaxPool", {max_pool, exact_but_for_nan}},
    {"AveragePool", correctly_summed(average_pool, mean_tolerance, likely_mean_error)},
    {"GlobalAveragePool", correctly_summed(average_pool, mean_tolerance, likely_mean_error)},
    {"LpPool", bounded_kernel(lp_pool)},
    {"GlobalLpPool", bounded_kernel(lp_pool)},
});

}  // namespace
}  // namespace opsweep
