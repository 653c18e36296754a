#include "reference_ops/fixed/bpu/requantiser.h"

#include <algorithm>
#include <cmath>

#include "reference_ops/fixed/tabulation.h"
#include "reference_ops/quantisation.h"

namespace opsweep {

Tensor rescaled(const Tensor& codes, const TensorType& like, const Arithmetic& arithmetic) {
  const Requantiser requantise(codes.type().scale(), like, arithmetic);
  return tabulated(codes, [&](const Tensor& some) {
    Tensor result({like.dtype, some.shape(), like.quantisation});
    for (int64_t i = 0; i < some.size(); ++i) {
      result.set_integer(i, requantise(some.integer(i)));
    }
    return result;
  });
}

int64_t to_fixed(double value, int fraction_bits) {
  const double units = std::nearbyint(std::ldexp(value, fraction_bits));
  return std::isnan(units) ? 0 : static_cast<int64_t>(std::clamp(units, 1 - 0x1p31, 0x1p31 - 1));
}

void compute_in_float(const NodeView& node, Outputs out) {
  Graph real = isolated(node);
  evaluate_node(real, node.node());
  for (size_t i = 0; i < out.size(); ++i) {
    if (node.has_output(i)) {
      out[i] = quantise(real.value(node.node().outputs[i]).data.value(), out[i].type());
    }
  }
}

}  // namespace opsweep
