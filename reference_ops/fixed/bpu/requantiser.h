#pragma once

#include "reference_ops/fixed/kernel.h"

namespace opsweep {

/// Turns an integer in units of `unit` into a code of the output type.
class Requantiser {
 public:
  Requantiser(double unit, const TensorType& output, const Arithmetic& arithmetic,
              int64_t channel = 0)
      : multiplier_(Multiplier::of(unit / output.scale(channel), arithmetic)),
        rounding_(arithmetic.rounding),
        type_(output.dtype) {}

  int64_t operator()(Int128 sum, int64_t divisor = 1) const {
    return saturate(multiplier_.apply(sum, rounding_, divisor), type_);
  }

 private:
  Multiplier multiplier_;
  Rounding rounding_;
  DType type_;
};

/// A tensor's codes at the scale and in the element type of `like`.
Tensor rescaled(const Tensor& codes, const TensorType& like, const Arithmetic& arithmetic);

/// A constant with so many bits of fraction: rounded to even, within ±(2^31 − 1), and 0 for NaN.
int64_t to_fixed(double value, int fraction_bits);

/// For the forms of an operator that the profile leaves to a host: dequantise, compute, quantise.
void compute_in_float(const NodeView& node, Outputs out);

}  // namespace opsweep
