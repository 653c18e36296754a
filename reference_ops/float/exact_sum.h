#pragma once

#include <array>
#include <cstdint>

namespace opsweep {

/// A sum of products without rounding, in an integer long accumulator. It holds any product of up
/// to three values of float32 or a narrower type.
class ExactSum {
 public:
  void add_product(double a, double b);
  void add(double value) { add_product(value, 1); }

  /// The sum over `divisor`, rounded to odd. Rounding that to float32 or a narrower type gives the
  /// same as rounding the exact value once.
  double rounded_to_odd(uint64_t divisor = 1) const;

 private:
  static constexpr int digit_bits = 32;
  /// The weight of the lowest bit, which leaves room below the smallest product for a quotient.
  static constexpr int lowest_exponent = -704;

  /// Digits may run past 32 bits and below zero until the sum is read.
  std::array<int64_t, 40> digits_{};
  /// The sum of the terms that are infinite or NaN.
  double non_finite_ = 0;
  bool only_negative_zeros_ = true;
  bool empty_ = true;
};

}  // namespace opsweep
