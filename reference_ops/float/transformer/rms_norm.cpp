#include "core/ops/transformer/rms_norm.h"

#include "reference_ops/float/transformer/steps.h"

namespace opsweep {
namespace {

/// The text says that a row must be normalised in the stash type, so that sets its bound, whether
/// it is finer than the input's type or coarser.
void rms_norm(const NodeView& node, const Emit& emit) {
  const RmsNorm norm = rms_norm_of(node);
  const DType stash = norm.stash_type;
  const Tensor& input = node.data(0);
  const Tensor& scales = node.data(1);
  StridedWalk scale = broadcast_walk(scales.shape(), input.shape());
  const Bounded epsilon = cast_to(stash, Bounded(norm.epsilon, DType::float32));
  std::vector<Bounded> row(norm.length);
  std::vector<Bounded> squares(norm.length);
  for (int64_t start = 0; start < input.size(); start += norm.length) {
    for (int64_t i = 0; i < norm.length; ++i) {
      row[i] = cast_to(stash, Bounded(input.real(start + i), input.dtype()));
      squares[i] = row[i] * row[i];
    }
    const Bounded sum = sum_of(squares);
    const Bounded root = square_root(sum / static_cast<double>(norm.length) + epsilon);
    const bool overflows = may_overflow(sum, stash);
    for (int64_t i = 0; i < norm.length; ++i) {
      const Bounded normalised = cast_to(scales.dtype(), cast_to(input.dtype(), row[i] / root));
      const Bounded result = normalised * scales.real(scale.next());
      emit(0, start + i, overflows ? left_open(result) : result);
    }
  }
}

const bool registered = float_kernels().add({{"RMSNormalization", bounded_kernel(rms_norm)}});

}  // namespace
}  // namespace opsweep
