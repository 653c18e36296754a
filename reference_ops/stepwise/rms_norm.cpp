#include "core/ops/transformer/rms_norm.h"

#include "reference_ops/stepwise/kernel.h"
#include "reference_ops/stepwise/steps.h"

namespace opsweep::stepwise {
namespace {

void rms_norm(const NodeView& node, const Arithmetic& /*arithmetic*/, Outputs out) {
  const RmsNorm norm = rms_norm_of(node);
  const Tensor& input = node.data(0);
  StridedWalk scales = broadcast_walk(node.shape(1), node.shape(0));
  for (int64_t row = 0; row < norm.rows; ++row) {
    const int64_t first = row * norm.length;
    float squares = 0;
    for (int64_t i = first; i < first + norm.length; ++i) {
      squares += float_at(input, i) * float_at(input, i);
    }
    const float root =
        std::sqrt(squares / static_cast<float>(norm.length) + static_cast<float>(norm.epsilon));
    for (int64_t i = first; i < first + norm.length; ++i) {
      out[0].set_real(i, float_at(input, i) / root * float_at(node.data(1), scales.next()));
    }
  }
}

const bool registered = stepwise_kernels().add({{"RMSNormalization", rms_norm}});

}  // namespace
}  // namespace opsweep::stepwise
