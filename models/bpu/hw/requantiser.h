#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "models/bpu/commands.h"
#include "models/bpu/config.h"

namespace opsweep::bpu {

/// Scales that lanes take in turn, prepared once for many lanes.
struct ScaleCycle {
  explicit ScaleCycle(std::vector<Scale> each = {});

  std::vector<Scale> scales;
  std::vector<double> factors;
  uint32_t multiplier_bits = 0;
};

/// The last stage of every unit: multiply, shift right with ties to even, and saturate.
class Requantiser {
 public:
  explicit Requantiser(const Config& config);

  /// Adding just under a half, and one more if the result would be odd, rounds ties to even.
  template <class Integer>
  Integer shift(Integer value, int bits) const {
    if (bits == 0) {
      return value;
    }
    const Integer odd = ((value >> bits) & 1) | ties_up_;
    return (value + (Integer{1} << (bits - 1)) - 1 + odd) >> bits;
  }

  int64_t scale(int64_t value, Scale scale, int width) const {
    int64_t product = 0;
    if (scale.shift < 62 &&
        !__builtin_mul_overflow(value, int64_t{scale.multiplier} * 2, &product)) {
      return saturate(shift(product / 2, scale.shift), width);
    }
    return saturate(shift(__int128{value} * scale.multiplier, scale.shift), width);
  }

  /// The same for many lanes at once.
  void scale_all(std::span<int64_t> lanes, Scale own, int width) const;
  void scale_all(std::span<int64_t> lanes, const ScaleCycle& cycle, int width) const;

  /// value × scale / divisor.
  int64_t scale_and_divide(int64_t value, Scale scale, int64_t divisor, int width) const;

  /// The result replaces `a`.
  void blend_all(std::span<int64_t> a, std::span<const int64_t> b, Blend blend, int width) const;

  template <class Integer>
  static int64_t saturate(Integer value, int width) {
    const int64_t highest = INT64_MAX >> (64 - 8 * width);
    return static_cast<int64_t>(std::clamp<Integer>(value, -highest - 1, highest));
  }

 private:
  int ties_up_;
};

}  // namespace opsweep::bpu
