#include <cmath>

#include "core/float_format.h"
#include "core/formats/onnx_types.h"
#include "core/ops/microsoft/contrib.h"
#include "core/ops/microsoft/group_query_attention.h"
#include "reference_ops/float/microsoft/fusion.h"

namespace opsweep::microsoft {
namespace {

/// A norm's statistics have the range of float32, so squares of 16-bit values must not overflow.
/// Those of float64 values have no more than its precision, unless stash_type says so.
Latitude with_stashed_statistics(const NodeView& node) {
  const bool stashes_wide =
      node.find("stash_type") != nullptr && node.integer("stash_type") == onnx_type(DType::float64);
  Latitude latitude{stashes_wide ? DType::float64 : DType::float32,
                    stashes_wide ? DType::float64 : DType::float32};
  for (const DType type : {node.input(0).real_dtype(), node.output().real_dtype()}) {
    if (is_float(type) && format_of(type).precision < format_of(latitude.rounding).precision) {
      latitude.rounding = type;
    }
  }
  return latitude;
}

/// Opens the rows beyond each sample's tokens: of the caches, and of a padded prompt's results.
OutputTolerance open_in_padding(OutputTolerance tolerance) {
  return [tolerance = std::move(tolerance)](const NodeView& node, size_t output,
                                            const Tensor& expected) {
    std::vector<double> bounds = tolerance(node, output, expected);
    const std::vector<int64_t> tokens = cached_tokens(node);
    const Shape& shape = expected.shape();
    for (int64_t i = 0; i < expected.size(); ++i) {
      const int64_t row = i / shape.back() % shape.end()[-2];
      if (row >= tokens[i / (expected.size() / shape[0])]) {
        bounds[i] = INFINITY;
      }
    }
    return bounds;
  };
}

FloatKernel group_query_kernel() {
  FloatKernel kernel = fused_kernel();
  kernel.output_tolerance = open_in_padding(kernel.output_tolerance);
  kernel.likely_error = open_in_padding(kernel.likely_error);
  return kernel;
}

const bool registered = float_kernels().add({
    {key_of("Attention"), fused_kernel()},
    {key_of("EmbedLayerNormalization"), fused_kernel(with_stashed_statistics)},
    {key_of("FusedMatMul"), fused_kernel()},
    {key_of("GroupQueryAttention"), group_query_kernel()},
    {key_of("LayerNormalization"), fused_kernel(with_stashed_statistics)},
    {key_of("MultiHeadAttention"), fused_kernel()},
    {key_of("QEmbedLayerNormalization"), fused_kernel()},
    {key_of("RotaryEmbedding"), fused_kernel()},
    {key_of("SimplifiedLayerNormalization"), fused_kernel(with_stashed_statistics)},
    {key_of("SkipLayerNormalization"), fused_kernel(with_stashed_statistics)},
    {key_of("SkipSimplifiedLayerNormalization"), fused_kernel(with_stashed_statistics)},
});

}  // namespace
}  // namespace opsweep::microsoft
