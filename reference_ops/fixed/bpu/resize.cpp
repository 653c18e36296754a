#include <algorithm>
#include <cmath>

#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/quantisation.h"
#include "reference_ops/resampling.h"

namespace opsweep {
namespace {

constexpr int64_t unit_weight = 1 << 20;

/// Up to two samples, with integer weights that sum to 2^20.
using Blend = std::vector<std::pair<int64_t, int64_t>>;

std::vector<Blend> quantised(const std::vector<std::vector<Sample>>& axis) {
  std::vector<Blend> blends;
  for (const std::vector<Sample>& samples : axis) {
    Blend& blend = blends.emplace_back();
    if (samples.size() == 1) {
      blend = {{samples[0].index, unit_weight}};
    } else if (samples.size() == 2) {
      const auto second = static_cast<int64_t>(std::nearbyint(samples[1].weight * unit_weight));
      blend = {{samples[0].index, unit_weight - second}, {samples[1].index, second}};
    }
  }
  return blends;
}

void resize(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Resizing resizing = resizing_of(node);
  const auto is_pair = [](const std::vector<Sample>& samples) { return samples.size() <= 2; };
  const bool planar =
      node.rank(0) == 4 && resizing.axes[0].unchanged() && resizing.axes[1].unchanged();
  const auto rows = samples_along(node, resizing, planar ? 2 : 0);
  const auto columns = samples_along(node, resizing, planar ? 3 : 0);
  if (!planar || !std::ranges::all_of(rows, is_pair) || !std::ranges::all_of(columns, is_pair)) {
    return compute_in_float(node, out);
  }
  const Tensor& input = node.data(0);
  const Requantiser requantise(input.type().scale() * 0x1p-40, node.output(), arithmetic);
  const int64_t outside = quantise(resizing.extrapolation, node.output());
  const int64_t height = input.shape()[2];
  const int64_t width = input.shape()[3];
  const auto blend = [&](int64_t plane, const Blend& row, const Blend& column) {
    int64_t sum = 0;
    for (const auto& [y, weight_y] : row) {
      for (const auto& [x, weight_x] : column) {
        sum += input.integer((plane * height + y) * width + x) * weight_y * weight_x;
      }
    }
    return requantise(sum);
  };
  const std::vector<Blend> row_blends = quantised(rows);
  const std::vector<Blend> column_blends = quantised(columns);
  int64_t index = 0;
  for (int64_t plane = 0; plane < element_count(input.shape(), 0, 2); ++plane) {
    for (const Blend& row : row_blends) {
      for (const Blend& column : column_blends) {
        out[0].set_integer(index++,
                           row.empty() || column.empty() ? outside : blend(plane, row, column));
      }
    }
  }
}

const bool registered = fixed_kernels().add({{"bpu/Resize", resize}, {"bpu/Upsample", resize}});

}  // namespace
}  // namespace opsweep
