#pragma once

#include "reference_ops/fixed/kernel.h"

/// The kernels of the profiles whose codes have zero points: `nnapi` and `snpe`.
namespace opsweep::affine {

/// Registers kernels under both profiles, by their operators' names.
bool define_kernels(std::initializer_list<std::pair<std::string, FixedKernel>> kernels);

/// Whether the type is 8- or 16-bit codes with one scale.
bool holds_codes(const TensorType& type);
/// Whether every data and weights operand holds such codes. Weights may have a scale for each
/// output channel.
bool reads_codes(const NodeView& node);
/// `kernel` where the node reads and writes codes, and otherwise compute_in_reals.
FixedKernel on_codes(FixedKernel kernel);

/// Each code less the zero point.
std::vector<int64_t> offsets_of(const Tensor& codes);
/// The code that lies `offset` from the zero point, saturated.
int64_t code_at(Int128 offset, const TensorType& type);

/// Multiplies by a real factor and gives a code of the output.
class Requantiser {
 public:
  Requantiser(double factor, const TensorType& output, const Arithmetic& arithmetic);
  int64_t operator()(Int128 value) const {
    return code_at(multiplier_.apply(value, rounding_), *output_);
  }

 private:
  Multiplier multiplier_;
  Rounding rounding_;
  const TensorType* output_;
};

/// The same settings, without double rounding.
Arithmetic rounding_once(Arithmetic arithmetic);

/// The code of a real value. The quotient is rounded to float32 first.
int64_t code_of(double value, const TensorType& type, Rounding rounding, int64_t channel = 0);

/// The same for each element; the values themselves if `type` is not quantised.
Tensor codes_of(const Tensor& values, const TensorType& type, Rounding rounding);

/// Dequantises, runs the float reference, and quantises.
void compute_in_reals(const NodeView& node, const Arithmetic& arithmetic, Outputs out);

/// For an operator whose results are among its inputs' values: requantises the inputs, and then
/// moves or chooses codes.
void select_codes(const NodeView& node, const Arithmetic& arithmetic, Outputs out);

}  // namespace opsweep::affine
