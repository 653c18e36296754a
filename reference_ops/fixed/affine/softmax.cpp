#include "core/ops/softmax.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/fixed/affine/exponential.h"
#include "reference_ops/lanes.h"

namespace opsweep::affine {
namespace {

constexpr Fractions q31(31);

/// By how far a code lies below the largest of its row.
std::array<int64_t, 256> exponentials(double scale) {
  const Multiplier to_q26 = Multiplier::of(scale * 0x1p26, {.multiplier_bits = 31});
  std::array<int64_t, 256> table{};
  for (int below = 0; below < 256 && std::ldexp(below, 31 - to_q26.shift) <= 31 * 0x1p26; ++below) {
    table[below] =
        q31.exponential(static_cast<int64_t>(to_q26.apply(-below, Rounding::half_up)), 26);
  }
  return table;
}

void softmax(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  if (size_of(node.input(0).dtype) > 1 || out[0].size() == 0) {
    return compute_in_reals(node, arithmetic, out);
  }
  const auto [first_axis, last_axis] = softmax_axes(node);
  std::vector<size_t> axes(last_axis - first_axis);
  std::iota(axes.begin(), axes.end(), first_axis);
  const Lanes lanes = lanes_along(node.shape(0), axes);
  const std::array<int64_t, 256> table = exponentials(node.input(0).scale());
  const Arithmetic once = rounding_once(arithmetic);
  const Tensor& input = node.data(0);
  std::vector<int64_t> row(lanes.steps.size());
  for (const int64_t first : lanes.starts) {
    std::ranges::transform(lanes.steps, row.begin(),
                           [&](int64_t step) { return input.integer(first + step); });
    const int64_t largest = std::ranges::max(row);
    int64_t sum = 0;
    for (int64_t& value : row) {
      value = table[largest - value];
      sum += halved(value, 12);
    }
    const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(sum)));
    const auto leading = static_cast<int64_t>((Int128{sum} << 31) >> bits);
    const int64_t inverse = std::min(2 * q31.reciprocal(leading), q31.one());
    const Requantiser requantise(std::ldexp(1.0, -(bits + 11)) / node.output().scale(),
                                 node.output(), once);
    for (size_t i = 0; i < row.size(); ++i) {
      out[0].set_integer(first + lanes.steps[i], requantise(q31.times(inverse, row[i])));
    }
  }
}

const bool registered = define_kernels({{"Softmax", on_codes(softmax)}});

}  // namespace
}  // namespace opsweep::affine
