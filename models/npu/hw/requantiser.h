#pragma once

#include <vector>

#include "models/npu/hw/integer_core.h"

namespace opsweep::npu {

/// The array's last stage. It narrows finished sums to the accumulator, scales them, adds the zero
/// point and clamps.
class Requantiser {
 public:
  explicit Requantiser(const Config& config) : config_(config) {}

  void load(const IntegerBlock& block);
  /// Takes whole rows.
  void finish(std::span<int64_t> sums) const;

 private:
  /// The usual form: 32-bit sums, of whose products the high halves go on in 32-bit lanes.
  void finish_high_halves(int64_t* sums, size_t count) const;
  /// Each step in one loop, where no product or shift leaves 64 bits.
  void finish_narrow(int64_t* sums, size_t count) const;
  void finish_wide(int64_t* sums, size_t count) const;

  Config config_;
  /// Repeated for a few rows, so that narrow layers too give the vector loops some length.
  std::vector<int32_t> multipliers_;
  std::vector<int32_t> high_shifts_;
  std::vector<int32_t> shifts_;
  bool takes_high_halves_ = false;
  bool narrow_ = false;
  int64_t zero_ = 0;
  int64_t low_ = 0;
  int64_t high_ = 0;
};

}  // namespace opsweep::npu
