#pragma once

#include <functional>
#include <memory>
#include <span>

#include "models/npu/commands.h"
#include "models/npu/hw/block.h"

namespace opsweep::npu {

/// A block of 8- or 16-bit codes, or of int32 values.
struct IntegerBlock : Block {
  int32_t input_zero = 0;
  int32_t weight_zero = 0;
  /// Writes one row of activations.
  std::function<void(int64_t row, std::byte* codes)> feed;

  /// The requantiser's settings. With no scales, it leaves the sums as they are.
  std::span<const Scale> scales;
  int32_t output_zero = 0;
  int32_t low = 0;
  int32_t high = 0;

  /// Writes the values from which one row's sums start.
  std::function<void(int64_t row, int64_t* sums)> seed;
  /// Takes one row of results.
  std::function<void(int64_t row, const int64_t* results)> drain;
};

/// The integer array with its requantiser. It knows nothing of tiles, windows or memory.
class IntegerCore {
 public:
  virtual ~IntegerCore() = default;
  /// Returns the cycles that the block took.
  virtual Cycles run(const IntegerBlock& block) = 0;
};

using IntegerCoreFactory = std::function<std::unique_ptr<IntegerCore>(const Config&)>;

/// The core that computes in software, and takes its time from Block::cycles.
std::unique_ptr<IntegerCore> make_integer_core(const Config& config);

}  // namespace opsweep::npu
