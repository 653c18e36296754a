#include "reference_ops/stepwise/kernel.h"

#include <algorithm>

namespace opsweep {

Registry<StepwiseKernel>& stepwise_kernels() {
  static Registry<StepwiseKernel> registry;
  return registry;
}

const StepwiseKernel* find_stepwise_kernel(const NodeView& node, const Arithmetic& arithmetic) {
  const StepwiseKernel* kernel =
      arithmetic.stepwise ? stepwise_kernels().find(node.node().op) : nullptr;
  const auto is_covered = [&](const std::string& name) {
    if (name.empty()) {
      return true;
    }
    const TensorType& type = node.graph().value(name).type;
    return !type.quantisation &&
           (!is_float(type.dtype) || type.dtype == DType::float16 || type.dtype == DType::float32);
  };
  const bool defined = kernel != nullptr && std::ranges::all_of(node.node().inputs, is_covered) &&
                       std::ranges::all_of(node.node().outputs, is_covered);
  return defined ? kernel : nullptr;
}

}  // namespace opsweep
