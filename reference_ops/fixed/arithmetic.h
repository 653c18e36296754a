#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/dtype.h"

namespace opsweep {

enum class Rounding { half_even, half_up, half_away, floor };

enum class Overflow { wrap, saturate };
enum class Interpolation { linear, none };

/// A backend's arithmetic, stage by stage. docs/fixed-point.md defines each fixed-point stage.
struct Arithmetic {
  /// Which set of kernels applies; empty for a target with no fixed-point types.
  std::string profile;
  int multiplier_bits = 24;
  Rounding rounding = Rounding::half_even;
  /// A table for a 16-bit input has 2^table_bits segments.
  int table_bits = 10;
  Interpolation interpolation = Interpolation::linear;
  /// The width of a finished sum of products.
  int accumulator_bits = 48;
  Overflow overflow = Overflow::wrap;
  /// Requantising rounds the product to its high half, and then rounds the remaining shift.
  bool double_rounding = false;
  /// Whether codes have zero points.
  bool asymmetric = false;
  /// The least width of an encoded range.
  double narrowest_range = 0;

  /// The type in which float sums are kept, in a stated order. Unset if they are correctly rounded.
  std::optional<DType> accumulator;
  /// The type in which the backend stores a float32 model, if that is another.
  std::optional<DType> float_type;
  /// The type in which the list promises that the backend computes, whatever it stores.
  std::optional<DType> precision;
  /// Attention and the operators around it take the float32 steps that docs/arithmetic.md states.
  bool stepwise = false;
};

/// A profile with its default settings. Throws InputError for an unknown one.
Arithmetic profile_named(const std::string& name);

using Int128 = __int128;

/// numerator / denominator, for a positive denominator.
Int128 divide_rounded(Int128 numerator, Int128 denominator, Rounding rounding);
/// value / 2^shift.
Int128 shift_rounded(Int128 value, int shift, Rounding rounding);

int64_t saturate(Int128 value, DType type);
/// A finished sum of products as the accumulator holds it.
int64_t accumulated(int64_t sum, const Arithmetic& arithmetic);

/// A real factor as value / 2^shift.
struct Multiplier {
  int64_t value = 0;
  int shift = 0;
  /// With double rounding, the part of the shift that is rounded first, ties up.
  std::optional<int> first_shift;

  /// The largest shift, up to 96, at which the factor's magnitude rounds below 2^multiplier_bits.
  static Multiplier of(double factor, const Arithmetic& arithmetic);
  /// The factor at a given shift, rounded to even.
  static Multiplier at_shift(double factor, int shift);

  /// round(sum × factor / divisor), not yet saturated.
  Int128 apply(Int128 sum, Rounding rounding, int64_t divisor = 1) const;
};

}  // namespace opsweep
