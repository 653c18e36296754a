#include "core/ops/extents.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

void eye(const NodeView& node, Outputs out) {
  const int64_t columns = node.shape(0)[1];
  const int64_t k = node.integer("k");
  for (int64_t i = 0; i < out[0].size(); ++i) {
    out[0].set_integer(i, i % columns - i / columns == k ? 1 : 0);
  }
}

void range(const NodeView& node, Outputs out) {
  const Tensor& start = node.data(0);
  const Tensor& delta = node.data(2);
  for (int64_t i = 0; i < out[0].size(); ++i) {
    if (is_float(start.dtype())) {
      out[0].set_real(i, start.real(0) + static_cast<double>(i) * delta.real(0));
    } else {
      out[0].set_integer(i,
                         static_cast<int64_t>(start.integer(0) + __int128{i} * delta.integer(0)));
    }
  }
}

/// Runtimes add delta again and again, in float32 at least, so element i has i roundings.
std::vector<double> range_tolerance(const NodeView& node, const Tensor& expected) {
  const FloatFormat sums =
      format_of(size_of(expected.dtype()) == 2 ? DType::float32 : expected.dtype());
  const double start = std::abs(node.scalar_or(0, 0));
  std::vector<double> bounds(expected.size());
  for (int64_t i = 1; i < expected.size(); ++i) {
    const double reach = std::max(start, std::abs(expected.real(i)));
    bounds[i] = static_cast<double>(i) * sums.ulp(reach) / 2 +
                format_of(expected.dtype()).ulp(expected.real(i));
  }
  return bounds;
}

const bool registered = float_kernels().add({
    {"EyeLike", {eye}},
    {"Range", {range, range_tolerance}},
    {"Shape", {[](auto& node, Outputs out) { out[0].set_integers(reported_dimensions(node)); }}},
    {"Size", {[](auto& node, Outputs out) { out[0].set_integer(0, node.input(0).elements()); }}},
});

}  // namespace
}  // namespace opsweep
