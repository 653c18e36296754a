#include "core/ops/reduction.h"
#include "reference_ops/fixed/bpu/requantiser.h"

namespace opsweep {
namespace {

/// Sums the input along the axes on which `kept` has size 1.
void sum_into(const NodeView& node, const Arithmetic& arithmetic, const Shape& kept, bool averages,
              Tensor& output) {
  const Tensor& input = node.data(0);
  const Requantiser requantise(input.type().scale(), output.type(), arithmetic);
  Shape summed = input.shape();
  for (size_t axis = 0; axis < kept.size(); ++axis) {
    summed[axis] = kept[axis] == summed[axis] ? 1 : summed[axis];
  }
  const int64_t terms = element_count(summed);
  StridedWalk results(kept, row_major_strides(input.shape()));
  StridedWalk offsets(summed, row_major_strides(input.shape()));
  for (int64_t i = 0; i < output.size() && terms > 0; ++i) {
    const int64_t first = results.next();
    int64_t sum = 0;
    for (int64_t term = 0; term < terms; ++term) {
      sum += input.integer(first + offsets.next());
    }
    output.set_integer(i, requantise(sum, averages ? terms : 1));
  }
}

FixedKernel summing(bool averages) {
  return [averages](const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
    Shape kept = node.shape(0);
    for (const size_t axis : reduced_axes(node)) {
      kept[axis] = 1;
    }
    sum_into(node, arithmetic, kept, averages, out[0]);
  };
}

void global_average(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  sum_into(node, arithmetic, out[0].shape(), true, out[0]);
}

/// Codes are in the order of their values, so the float kernel chooses among them as integers.
void select(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const TensorType& input = node.input(0);
  const TensorType wanted = out[0].type();
  Graph codes{.opset = node.opset()};
  for (const std::string& name : node.node().inputs) {
    if (!name.empty()) {
      codes.values[name] = node.graph().value(name);
    }
  }
  if (wanted.quantisation) {
    out[0] = Tensor({input.dtype, wanted.shape, input.quantisation});
  }
  for (size_t i = 0; i < out.size(); ++i) {
    codes.values[node.node().outputs[i]].type = out[i].type();
  }
  float_kernel(node).run(NodeView(codes, node.node()), out);
  if (wanted.quantisation) {
    out[0] = rescaled(out[0], wanted, arithmetic);
  }
}

const bool registered = fixed_kernels().add({
    {"bpu/ReduceSum", summing(false)},
    {"bpu/ReduceMean", summing(true)},
    {"bpu/GlobalAveragePool", global_average},
    {"bpu/ReduceMax", select},
    {"bpu/GlobalMaxPool", select},
    {"bpu/ArgMax", select},
    {"bpu/ArgMin", select},
    {"bpu/TopK", select},
});

}  // namespace
}  // namespace opsweep
