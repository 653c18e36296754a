#include "reference_ops/float/transformer/rotary.h"

#include "reference_ops/float/copying.h"
#include "reference_ops/stepwise/kernel.h"

namespace opsweep::stepwise {
namespace {

void rotate(const NodeView& node, const Arithmetic& /*arithmetic*/, Outputs out) {
  copy_elements(node.data(0), 0, out[0], 0, out[0].size());
  for_each_turned(node, [&](int64_t offset, double a, double b) {
    out[0].set_real(offset, static_cast<float>(a) + static_cast<float>(b));
  });
}

const bool registered = stepwise_kernels().add({{"RotaryEmbedding", rotate}});

}  // namespace
}  // namespace opsweep::stepwise
