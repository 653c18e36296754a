#include "reference_ops/float/transformer/steps.h"

#include <algorithm>

#include "core/float_format.h"

namespace opsweep {

DType coarser_of(DType a, DType b) {
  return format_of(a).precision <= format_of(b).precision ? a : b;
}

Bounded left_open(const Bounded& x) { return {x.value, x.type, INFINITY, INFINITY}; }

bool may_overflow(const Bounded& x, DType type) {
  return std::isfinite(x.value) && std::abs(x.value) + x.error > format_of(type).largest();
}

Bounded cast_to(DType type, const Bounded& x) {
  const Bounded same(x.value, type, x.error, x.likely_squared);
  if (is_open(x) || may_overflow(x, type)) {
    return left_open(same);
  }
  const FloatFormat from = format_of(x.type);
  const FloatFormat to = format_of(type);
  const bool is_exact = to.precision >= from.precision && to.max_exponent >= from.max_exponent;
  return is_exact ? same : same.rounded(1, x.value);
}

Bounded ProductSum::total(DType type) const {
  const Bounded sum =
      Bounded(terms_.sum, type).summed(std::llround(terms_.count), magnitude_, terms_);
  return may_overflow(Bounded(magnitude_, type, sum.error), type) ? left_open(sum) : sum;
}

FloatKernel with_copies(FloatKernel kernel, void (*copy)(const NodeView&, Outputs),
                        const std::vector<size_t>& outputs) {
  kernel.run = [compute = kernel.run, copy](const NodeView& node, Outputs out) {
    compute(node, out);
    copy(node, out);
  };
  for (OutputTolerance* errors : {&kernel.output_tolerance, &kernel.likely_error}) {
    *errors = [computed = *errors, outputs](const NodeView& node, size_t output,
                                            const Tensor& expected) {
      return std::ranges::count(outputs, output) > 0 ? std::vector<double>()
                                                     : computed(node, output, expected);
    };
  }
  return kernel;
}

}  // namespace opsweep
