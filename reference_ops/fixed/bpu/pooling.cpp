#include <algorithm>
#include <optional>

#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/taps.h"

namespace opsweep {
namespace {

void max_pool(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Tensor& input = node.data(0);
  const Requantiser requantise(input.type().scale(), node.output(), arithmetic);
  for_each_window(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    int64_t largest = lowest_of(input.dtype());
    for (const int64_t tap : taps) {
      largest = tap < 0 ? largest : std::max(largest, input.integer(plane + tap));
    }
    out[0].set_integer(index, requantise(largest));
  });
}

void average_pool(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Tensor& input = node.data(0);
  const Requantiser requantise(input.type().scale(), node.output(), arithmetic);
  const bool include_padding =
      node.has("count_include_pad") && node.integer("count_include_pad") != 0;
  for_each_window(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    int64_t sum = 0;
    for (const int64_t tap : taps) {
      sum += tap < 0 ? 0 : input.integer(plane + tap);
    }
    const int64_t count = std::max<int64_t>(averaged_count(taps, include_padding), 1);
    out[0].set_integer(index, requantise(sum, count));
  });
}

const bool registered = fixed_kernels().add({
    {"bpu/MaxPool", max_pool},
    {"bpu/AveragePool", average_pool},
});

}  // namespace
}  // namespace opsweep
