#pragma once

// Steps that the transformer operators' running bounds share.

#include <cmath>

#include "reference_ops/float/bounded.h"

namespace opsweep {

/// The float type with fewer significant bits.
DType coarser_of(DType a, DType b);

/// The value, for which anything may stand.
Bounded left_open(const Bounded& x);
inline bool is_open(const Bounded& x) { return std::isinf(x.error); }

/// Whether a finite number, give or take its error, may be beyond the type's range.
bool may_overflow(const Bounded& x, DType type);

/// The number after a cast. It is open if that may overflow.
Bounded cast_to(DType type, const Bounded& x);

/// A sum of products of exact numbers, in index order.
class ProductSum {
 public:
  void add(double product) {
    terms_.take(product);
    magnitude_ += std::abs(product);
  }

  double magnitude() const { return magnitude_; }
  /// With the error of any order of summation in `type`. It is open if some order overflows.
  Bounded total(DType type) const;

 private:
  Terms terms_;
  double magnitude_ = 0;
};

/// Adds to a kernel the outputs that `copy` fills with elements of its inputs, which must be exact.
FloatKernel with_copies(FloatKernel kernel, void (*copy)(const NodeView&, Outputs),
                        const std::vector<size_t>& outputs);

}  // namespace opsweep
