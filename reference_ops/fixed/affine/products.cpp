#include "reference_ops/fixed/products.h"

#include "core/ops/matrix.h"
#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/taps.h"

namespace opsweep::affine {
namespace {

Channels channels_of(const NodeView& node, const Arithmetic& arithmetic, int64_t count) {
  const Channels::Factor factor = [&, alpha = alpha_of(node)](int64_t channel, double) {
    return alpha * node.input(0).scale() * node.input(1).scale(channel) / node.output().scale();
  };
  return {node, arithmetic, count, node.output().dtype == DType::int32 ? nullptr : factor};
}

void conv(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  convolve_codes(node, channels_of(node, arithmetic, node.shape(1)[0]), output);
}

void conv_transpose(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  // Read backwards, the window lists the outputs that each input position spreads over.
  Window window = transposed_window_of(node);
  for (WindowAxis& axis : window) {
    std::swap(axis.input, axis.output);
  }
  const std::vector<int32_t> input = factors_of(node.data(0));
  const std::vector<int32_t> weights = factors_of(node.data(1));
  const int64_t inputs = node.shape(0)[1];
  const int64_t group_inputs = inputs / node.integer("group");
  const int64_t filters = node.shape(1)[1];
  const int64_t positions = element_count(along(window, &WindowAxis::output));
  const int64_t plane = element_count(along(window, &WindowAxis::input));
  std::vector<int64_t> sums(output.size());
  for (int64_t position = 0; position < positions; ++position) {
    const std::vector<int64_t> taps = taps_at(window, position);
    for (int64_t slab = 0; slab < node.shape(0)[0] * inputs; ++slab) {
      const int64_t value = input[slab * positions + position];
      const int32_t* weight = weights.data() + slab % inputs * filters * std::ssize(taps);
      for (int64_t filter = 0; filter < filters; ++filter) {
        int64_t* sum = sums.data() + (slab / group_inputs * filters + filter) * plane;
        for (const int64_t tap : taps) {
          if (tap >= 0) {
            sum[tap] += value * *weight;
          }
          ++weight;
        }
      }
    }
  }
  const Channels channels = channels_of(node, arithmetic, output.shape()[1]);
  for (int64_t i = 0; i < element_count(output.shape(), 0, 2); ++i) {
    channels.finish_all(std::span(sums).subspan(i * plane, plane), i % output.shape()[1]);
  }
  output.set_integers(sums);
}

void mat_mul(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  multiply_codes(node, channels_of(node, arithmetic, matrix_product_of(node).n), output);
}

void gemm(const NodeView& node, const Arithmetic& arithmetic, Tensor& output) {
  mat_mul(node, rounding_once(arithmetic), output);
}

FixedKernel summing(void (*kernel)(const NodeView&, const Arithmetic&, Tensor&)) {
  return [kernel](const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
    const bool writes_codes = holds_codes(node.output()) || node.output().dtype == DType::int32;
    if (reads_codes(node) && writes_codes && alpha_of(node) != 0) {
      kernel(node, arithmetic, out[0]);
    } else {
      compute_in_reals(node, arithmetic, out);
    }
  };
}

const bool registered = define_kernels({
    {"Conv", summing(conv)},
    {"ConvTranspose", summing(conv_transpose)},
    {"Gemm", summing(gemm)},
    {"MatMul", summing(mat_mul)},
});

}  // namespace
}  // namespace opsweep::affine
