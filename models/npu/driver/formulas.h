#pragma once

#include "models/npu/driver/microcode.h"

// Microcode that several layers use.

namespace opsweep::npu {

Lane logistic(Lane x, Steps rounded = {});
/// An element's share in a softmax, from how far it lies below the largest.
Lane softmax_share(Lane below, Lane sum, Steps rounded);
Lane softplus(Lane x);
Lane softsign(Lane x);
Lane elu(Lane x, double alpha);
Lane leaky(Lane x, Lane slope);

/// The fixed-point steps of Softmax and of the LSTM gates, on words with 31 or 15 bits of fraction.
class FixedPoint {
 public:
  explicit FixedPoint(int bits) : bits_(bits) {}

  int64_t largest() const { return (int64_t{1} << bits_) - 1; }
  /// a⊗b
  Lane product(Lane a, Lane b) const { return scaled(a, b, bits_, Rounding::half_up); }
  /// e^a, for a < 0 with `fraction` bits of fraction.
  Lane exponential(Lane a, int fraction) const;
  /// 1 / h with two integer bits, for h in [½, 1].
  Lane reciprocal(Lane h) const;

 private:
  /// A constant that is given with 31 bits.
  int64_t constant(int64_t wide) const;

  int bits_;
};

/// a≫shift, with ties away from zero.
inline Lane shifted(Lane a, Lane shift) { return scaled(a, 1, shift, Rounding::half_away); }

}  // namespace opsweep::npu
