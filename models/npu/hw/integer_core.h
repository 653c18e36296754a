#pragma once

#include <functional>
#include <memory>
#include <span>

#include "models/npu/commands.h"
#include "models/npu/hw/block.h"

namespace opsweep::npu {

/// Blocks of 8- or 16-bit codes, or of int32 values, one for each group. A row of activations is
/// [taps][groups][channels], and a row of sums [groups][columns].
struct IntegerBlock : Block {
  int64_t groups = 1;
  int64_t channels = 1;
  int32_t input_zero = 0;
  int32_t weight_zero = 0;
  /// Writes some rows of activations, `pitch` bytes apart.
  std::function<void(int64_t first, int64_t rows, int64_t pitch, std::byte* codes)> feed;

  /// The requantiser's settings, like a row of sums. With none, it leaves the sums as they are.
  std::span<const Scale> scales;
  int32_t output_zero = 0;
  int32_t low = 0;
  int32_t high = 0;

  /// Writes the values from which some rows' sums start.
  std::function<void(int64_t first, int64_t rows, int64_t* sums)> seed;
  /// Takes some rows of results.
  std::function<void(int64_t first, int64_t rows, const int64_t* results)> drain;

  /// Where a group's term lies in a row of activations.
  int64_t place_of(int64_t group, int64_t term) const {
    return (term / channels * groups + group) * channels + term % channels;
  }
};

/// The integer array with its requantiser. It knows nothing of tiles, windows or memory.
class IntegerCore {
 public:
  virtual ~IntegerCore() = default;
  /// Returns the cycles that the blocks took.
  virtual Cycles run(const IntegerBlock& block) = 0;
};

using IntegerCoreFactory = std::function<std::unique_ptr<IntegerCore>(const Config&)>;

/// The core that computes in software, and takes its time from Block::cycles.
std::unique_ptr<IntegerCore> make_integer_core(const Config& config);

}  // namespace opsweep::npu
