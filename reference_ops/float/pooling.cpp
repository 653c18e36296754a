#include <cmath>
#include <limits>

#include "reference_ops/float/products.h"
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

void max_pool(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const Shape plane_shape(input.shape().begin() + 2, input.shape().end());
  const bool transposed = node.has("storage_order") && node.integer("storage_order") != 0;
  for_each_window(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    double largest = -std::numeric_limits<double>::infinity();
    int64_t chosen = -1;
    for (const int64_t tap : taps) {
      // A NaN wins, and stays.
      if (tap >= 0 && !std::isnan(largest) &&
          (chosen < 0 || !(input.real(plane + tap) <= largest))) {
        largest = input.real(plane + tap);
        chosen = tap;
      }
    }
    out[0].set_real(index, largest);
    if (node.has_output(1)) {
      const int64_t offset = transposed && chosen > 0 ? column_major(chosen, plane_shape) : chosen;
      out[1].set_integer(index, chosen < 0 ? -1 : plane + offset);
    }
  });
}

void average_pool(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const bool include_padding =
      node.has("count_include_pad") && node.integer("count_include_pad") != 0;
  std::vector<double> terms;
  for_each_window(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    terms.clear();
    for (const int64_t tap : taps) {
      if (tap >= 0) {
        terms.push_back(input.real(plane + tap));
      }
    }
    out[0].set_real(index,
                    rounded_sum(input.dtype(), terms, averaged_count(taps, include_padding)));
  });
}

void global_average_pool(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  std::vector<double> terms(node.op().terms(node));
  for (int64_t plane = 0; plane < out[0].size(); ++plane) {
    for (int64_t i = 0; i < std::ssize(terms); ++i) {
      terms[i] = input.real(plane * std::ssize(terms) + i);
    }
    out[0].set_real(plane, rounded_sum(input.dtype(), terms, std::ssize(terms)));
  }
}

const bool registered = float_kernels().add({
    {"MaxPool", {max_pool, exact_but_for_nan}},
    {"AveragePool", {average_pool, mean_tolerance}},
    {"GlobalAveragePool", {global_average_pool, mean_tolerance}},
});

}  // namespace
}  // namespace opsweep
