#include <cmath>

#include "core/ops/operands.h"
#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/resampling.h"

namespace opsweep::affine {
namespace {

/// Up to two samples of an axis, with integer weights that sum to 2^20.
using Blend = std::vector<std::pair<int64_t, int64_t>>;

std::vector<Blend> blends_along(const NodeView& node, const Resizing& resizing, size_t axis) {
  constexpr int64_t whole = 1 << 20;
  std::vector<Blend> blends;
  for (const std::vector<Sample>& samples : samples_along(node, resizing, axis)) {
    Blend& blend = blends.emplace_back();
    const int64_t second = samples.size() > 1 ? std::llrint(samples[1].weight * whole) : 0;
    if (!samples.empty()) {
      blend = {{samples.front().index, whole - second}, {samples.back().index, second}};
    }
  }
  return blends;
}

void blend_planes(const NodeView& node, const Resizing& resizing, const Arithmetic& arithmetic,
                  Tensor& output) {
  const std::vector<Blend> rows = blends_along(node, resizing, 2);
  const std::vector<Blend> columns = blends_along(node, resizing, 3);
  const std::vector<int64_t> input = offsets_of(node.data(0));
  const Shape& shape = node.shape(0);
  const Requantiser requantise(node.input(0).scale() * 0x1p-40 / node.output().scale(),
                               node.output(), rounding_once(arithmetic));
  const int64_t outside = code_of(resizing.extrapolation, node.output(), arithmetic.rounding);
  int64_t index = 0;
  for (int64_t plane = 0; plane < shape[0] * shape[1]; ++plane) {
    for (const Blend& row : rows) {
      for (const Blend& column : columns) {
        int64_t sum = 0;
        for (const auto& [y, down] : row) {
          for (const auto& [x, across] : column) {
            sum += input[(plane * shape[2] + y) * shape[3] + x] * down * across;
          }
        }
        output.set_integer(index++, row.empty() || column.empty() ? outside : requantise(sum));
      }
    }
  }
}

void resize(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Resizing resizing = resizing_of(node);
  const bool planar =
      node.rank(0) == 4 && resizing.axes[0].unchanged() && resizing.axes[1].unchanged();
  if (resizing.mode == "nearest") {
    select_codes(node, arithmetic, out);
  } else if (resizing.mode == "linear" && planar && !flag_of(node, "antialias")) {
    blend_planes(node, resizing, arithmetic, out[0]);
  } else {
    compute_in_reals(node, arithmetic, out);
  }
}

const bool registered =
    define_kernels({{"Resize", on_codes(resize)}, {"Upsample", on_codes(resize)}});

}  // namespace
}  // namespace opsweep::affine
