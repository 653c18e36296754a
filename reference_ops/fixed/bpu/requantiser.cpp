#include "reference_ops/fixed/bpu/requantiser.h"

namespace opsweep {

Tensor rescaled(const Tensor& codes, const TensorType& like, const Arithmetic& arithmetic) {
  const Requantiser requantise(codes.type().scale(), like, arithmetic);
  Tensor result({like.dtype, codes.shape(), like.quantisation});
  for (int64_t i = 0; i < codes.size(); ++i) {
    result.set_integer(i, requantise(codes.integer(i)));
  }
  return result;
}

}  // namespace opsweep
