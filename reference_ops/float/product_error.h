#pragma once

#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {

/// How far a product that is rounded after each factor may be from the exact one. On the way it
/// may overflow, or underflow and then grow again.
class ProductError {
 public:
  explicit ProductError(DType type) : type_(type), format_(format_of(type)) {}

  void take(double factor) {
    ++factors_;
    partial_ *= std::abs(factor);
    underflow_ = underflow_ * std::abs(factor) + format_.ulp(0);
    overflowed_ = overflowed_ || (std::isfinite(factor) && partial_ > format_.largest() / 2);
  }

  double bound(double result) const {
    if (!std::isfinite(result)) {
      return 0;
    }
    return overflowed_ ? INFINITY : summation_error(type_, factors_) * partial_ + underflow_;
  }

 private:
  DType type_;
  FloatFormat format_;
  int64_t factors_ = 0;
  double partial_ = 1;
  double underflow_ = 0;
  bool overflowed_ = false;
};

}  // namespace opsweep
