#pragma once

#include <functional>
#include <span>

#include "reference_ops/float/likely_error.h"

namespace opsweep {

/// A binary64 value, and how far from it the same formula may come out if every step is rounded to
/// `type`. One formula in these gives an operator both its result and its tolerance.
struct Bounded {
  Bounded(double value = 0, DType type = DType::float64,  // NOLINT(*-explicit-*): for literals
          double error = 0, double likely_squared = 0)
      : value(value), error(error), likely_squared(likely_squared), type(type) {}

  double value;
  double error;
  /// The square of the error that is rarely passed. Independent roundings add in squares.
  double likely_squared;
  DType type;

  /// With the error of `count` roundings of a number of this magnitude added.
  Bounded rounded(double count, double magnitude) const;
  /// With the error of adding up `count` terms, whose magnitudes come to `magnitude`.
  Bounded summed(int64_t count, double magnitude, const Terms& terms) const;
};

Bounded operator+(const Bounded& a, const Bounded& b);
Bounded operator-(const Bounded& a, const Bounded& b);
Bounded operator*(const Bounded& a, const Bounded& b);
Bounded operator/(const Bounded& a, const Bounded& b);

/// A monotonic function that is itself good to `ulps`, plus `floor_ulps` ULPs of 1.
Bounded through(const std::function<double(double)>& function, const Bounded& x, double ulps,
                double floor_ulps = 0);
/// For x ≥ 0.
Bounded square_root(const Bounded& x);
Bounded power(const Bounded& x, double exponent);

/// The value is summed in order, and the error allows any order.
Bounded sum_of(std::span<const Bounded> terms);
/// (Σ|x|^p)^(1/p)
Bounded p_norm(std::span<const Bounded> terms, double p);

/// Takes the element at an offset of one of a node's outputs. Those that it lacks are ignored.
using Emit = std::function<void(size_t output, int64_t offset, const Bounded&)>;

/// The kernel that rounds a formula's values once, with its errors as the tolerance.
FloatKernel bounded_kernel(void (*formula)(const NodeView&, const Emit&));

}  // namespace opsweep
