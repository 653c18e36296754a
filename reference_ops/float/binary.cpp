#include "core/ops/binary.h"

#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// Floats are computed in binary64, which for one basic operation then rounds as if done directly
/// in the narrower type. Integers are computed in uint64, so that they wrap.
template <class Formula>
FloatKernel arithmetic(Formula formula) {
  return {[formula](const NodeView& node, Outputs out) {
    const Tensor& a = node.data(0);
    const Tensor& b = node.data(1);
    StridedWalk at_a = broadcast_walk(aligned_shape(node, 0), out[0].shape());
    StridedWalk at_b = broadcast_walk(aligned_shape(node, 1), out[0].shape());
    for (int64_t i = 0; i < out[0].size(); ++i) {
      if (is_float(a.dtype())) {
        out[0].set_real(i, formula(a.real(at_a.next()), b.real(at_b.next())));
      } else {
        out[0].set_integer(i, formula(static_cast<uint64_t>(a.integer(at_a.next())),
                                      static_cast<uint64_t>(b.integer(at_b.next()))));
      }
    }
  }};
}

const bool registered = float_kernels().add({
    {"Add", arithmetic([](auto a, auto b) { return a + b; })},
    {"Mul", arithmetic([](auto a, auto b) { return a * b; })},
});

}  // namespace
}  // namespace opsweep
