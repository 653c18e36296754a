#include "reference_ops/fixed/products.h"

#include "core/ops/matrix.h"
#include "core/ops/window.h"
#include "reference_ops/fixed/bpu/requantiser.h"

namespace opsweep {
namespace {

Channels channels_of(const NodeView& node, const Arithmetic& arithmetic, int64_t count) {
  const TensorType& output = node.output();
  return {node, arithmetic, count,
          [&](int64_t channel, double unit) { return unit / output.scale(channel); }};
}

void conv(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  convolve_codes(node, channels_of(node, arithmetic, node.shape(1)[0]), out[0]);
}

/// Adds one input plane, times one tap's weight, to the outputs that the tap spreads it over.
void spread(const Window& window, const int32_t* plane, int64_t tap, int64_t weight,
            std::vector<int64_t>& sums) {
  const WindowAxis& rows = window[0];
  const WindowAxis& columns = window[1];
  for (int64_t i = 0; i < rows.input; ++i) {
    const int64_t y = rows.source(i, tap / columns.kernel);
    for (int64_t j = 0; j < columns.input && 0 <= y && y < rows.output; ++j) {
      if (const int64_t x = columns.source(j, tap % columns.kernel); 0 <= x && x < columns.output) {
        sums[y * columns.output + x] += weight * plane[i * columns.input + j];
      }
    }
  }
}

void conv_transpose(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  if (node.rank(0) != 4) {
    return compute_in_float(node, out);
  }
  const Window window = transposed_window_of(node);
  const Tensor& input = node.data(0);
  const Tensor& weights = node.data(1);
  const int64_t all_filters = out[0].shape()[1];
  const int64_t filters = weights.shape()[1];
  const int64_t terms = input.shape()[1] / node.integer("group");
  const int64_t taps = element_count(weights.shape(), 2, 4);
  const int64_t pixels = element_count(input.shape(), 2, 4);
  const Channels channels = channels_of(node, arithmetic, all_filters);
  const std::vector<int32_t> codes = factors_of(input);
  std::vector<int64_t> sums(element_count(out[0].shape(), 2, 4));
  for (int64_t plane = 0; plane < element_count(out[0].shape(), 0, 2); ++plane) {
    const int64_t filter = plane % all_filters;
    std::ranges::fill(sums, channels.bias(filter, filter));
    for (int64_t term = 0; term < terms; ++term) {
      const int64_t channel = filter / filters * terms + term;
      const int32_t* source = &codes[(plane / all_filters * input.shape()[1] + channel) * pixels];
      for (int64_t tap = 0; tap < taps; ++tap) {
        spread(window, source, tap,
               weights.integer((channel * filters + filter % filters) * taps + tap), sums);
      }
    }
    for (int64_t i = 0; i < std::ssize(sums); ++i) {
      out[0].set_integer(plane * std::ssize(sums) + i, channels.finish(sums[i], filter));
    }
  }
}

void multiply(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  multiply_codes(node, channels_of(node, arithmetic, matrix_product_of(node).n), out[0]);
}

const bool registered = fixed_kernels().add({
    {"bpu/Conv", conv},
    {"bpu/ConvTranspose", conv_transpose},
    {"bpu/Gemm", multiply},
    {"bpu/MatMul", multiply},
});

}  // namespace
}  // namespace opsweep
