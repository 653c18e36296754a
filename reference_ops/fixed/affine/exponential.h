#pragma once

#include <cstdint>

namespace opsweep::affine {

/// gemmlowp's approximations, on fractions of 15 or 31 bits. docs/fixed-point.md states each step.
class Fractions {
 public:
  explicit constexpr Fractions(int bits) : bits_(bits) {}

  /// The largest fraction, which stands for 1.
  constexpr int64_t one() const { return (int64_t{1} << bits_) - 1; }
  int64_t times(int64_t a, int64_t b) const;
  /// e^(a / 2^point), for a ≤ 0.
  int64_t exponential(int64_t a, int point) const;
  /// 1 / h with two integer bits, for h in [1/2, 1).
  int64_t reciprocal(int64_t h) const;

 private:
  int64_t constant(int64_t q31) const;

  int bits_;
};

/// a / 2^count, with ties away from zero.
int64_t halved(int64_t a, int count);

}  // namespace opsweep::affine
