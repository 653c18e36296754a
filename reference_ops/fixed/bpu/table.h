#pragma once

#include <functional>
#include <vector>

#include "reference_ops/fixed/kernel.h"

namespace opsweep {

/// A function of an integer code as a table of knots 2^segment_bits apart, joined by lines.
class KnotTable {
 public:
  /// Maps a float32 tensor to the function's correctly rounded float32 values.
  using Function = std::function<Tensor(const Tensor&)>;

  /// Covers 2^(segments' and segment_bits) codes from `first_code` on. The knots hold the function
  /// of code × input_scale, in steps of output_scale.
  struct Layout {
    int64_t first_code;
    int segment_bits;
    int64_t segments;
    double input_scale;
    double output_scale;
    Interpolation interpolation = Interpolation::linear;
  };

  /// The layout that covers every code of a type: a knot for each code of an 8-bit one.
  static Layout covering(const TensorType& input, double output_scale,
                         const Arithmetic& arithmetic);

  KnotTable(const Layout& layout, const Function& function, Rounding rounding);

  /// Not yet saturated. A code outside the table counts as the nearest inside.
  int64_t operator()(int64_t code) const;

 private:
  Layout layout_;
  Rounding rounding_;
  int fraction_bits_;
  std::vector<int64_t> knots_;
};

/// The kernel of an operator that is a table, which its own float kernel fills.
void look_up(const NodeView& node, const Arithmetic& arithmetic, Outputs out);

/// About 2^bits / value, for at least 40 bits: the leading 21 bits of the magnitude index a table
/// of 1/x over [1, 2]. Zero gives 2^63 − 1.
int64_t reciprocal(int64_t value, int bits, Rounding rounding);

}  // namespace opsweep
