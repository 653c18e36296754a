#include "models/npu/driver/formulas.h"

#include "models/npu/hw/rounding.h"

namespace opsweep::npu {

Lane logistic(Lane x, Steps rounded) {
  return rounded(1 / rounded(1 + rounded(apply(Function::exp, -x))));
}

Lane softmax_share(Lane below, Lane sum, Steps rounded) {
  return rounded(rounded(apply(Function::exp, rounded(below))) / sum);
}

Lane softplus(Lane x) {
  return maximum(x, 0) + apply(Function::log1p, apply(Function::exp, -absolute(x)));
}

Lane softsign(Lane x) { return x / (1 + absolute(x)); }

Lane elu(Lane x, double alpha) { return choose(x < 0, alpha * apply(Function::expm1, x), x); }

Lane leaky(Lane x, Lane slope) { return choose(x < 0, x * slope, x); }

int64_t FixedPoint::constant(int64_t wide) const {
  return scaled_product(wide, 1, 31 - bits_, Rounding::half_away);
}

Lane FixedPoint::exponential(Lane a, int fraction) const {
  // A series about −1/8 covers the last quarter, and each bit above it is a factor.
  constexpr int64_t at_minus_an_eighth = 1895147668;
  constexpr int64_t third = 715827883;
  constexpr std::array factors{1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
  const int64_t quarter = int64_t{1} << (fraction - 2);
  const Lane within = (a & (quarter - 1)) - quarter;
  const Lane u = within * (1 << (bits_ - fraction)) + (1 << (bits_ - 3));
  const Lane square = product(u, u);
  const Lane higher =
      product(shifted(product(square, square), 2) + product(square, u), constant(third));
  const int64_t centre = constant(at_minus_an_eighth);
  Lane result = minimum(centre + product(centre, u + shifted(higher + square, 1)), largest());
  const Lane quarters = within - a;
  int64_t bit = quarter;
  for (const int64_t factor : factors) {
    result = choose(quarters & bit, product(result, constant(factor)), result);
    bit *= 2;
  }
  return choose(quarters < bit, result, 0);
}

Lane FixedPoint::reciprocal(Lane h) const {
  // Newton's method, from the line 48/17 − 32/17·h.
  Lane estimate = constant(1515870810) + product(h, constant(-1010580540));
  for (int i = 0; i < 3; ++i) {
    estimate = estimate + 4 * product(estimate, (1 << (bits_ - 2)) - product(h, estimate));
  }
  return estimate;
}

}  // namespace opsweep::npu
