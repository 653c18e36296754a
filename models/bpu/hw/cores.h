#pragma once

#include <functional>
#include <memory>
#include <span>

#include "models/bpu/commands.h"
#include "models/bpu/config.h"

namespace opsweep::bpu {

// The arithmetic blocks that RTL may replace. They know nothing of sockets or memory.

/// One command's operands.
struct ConvTile {
  const ConvCommand& command;
  std::span<const std::byte> input;
  std::span<const std::byte> weights;
  /// Laid out like the output. Empty if the sums start from zero.
  std::span<const int64_t> partial_sums;
  /// Empty if the sums leave as they are.
  std::span<const ChannelParameters> channels;
  /// Takes the results of the next few pixels, and may change them.
  std::function<void(std::span<int64_t>)> drain;
};

/// The MAC array with its accumulators and its requantiser.
class ConvCore {
 public:
  virtual ~ConvCore() = default;
  /// Returns the cycles that it took.
  virtual Cycles run(const ConvTile& tile) = 0;
};

class LutCore {
 public:
  virtual ~LutCore() = default;
  /// Writes the results to `output`, and returns the cycles that it took.
  virtual Cycles run(const LutCommand& command, std::span<const int32_t> knots,
                     std::span<const std::byte> input, std::span<std::byte> output) = 0;
};

/// The cores that compute in software, and their timing rules.
std::unique_ptr<ConvCore> make_conv_core(const Config& config);
std::unique_ptr<LutCore> make_lut_core(const Config& config);
Cycles conv_cycles(const ConvCommand& command, const Config& config);
Cycles lut_cycles(const LutCommand& command, const Config& config);

struct Cores {
  std::function<std::unique_ptr<ConvCore>(const Config&)> conv = make_conv_core;
  std::function<std::unique_ptr<LutCore>(const Config&)> lut = make_lut_core;
};

inline int64_t output_pixels(const ConvCommand& command) {
  return int64_t{command.images} * command.rows.outputs * command.columns.outputs;
}

inline int64_t kernel_taps(const ConvCommand& command) {
  return int64_t{command.rows.kernel} * command.columns.kernel;
}

}  // namespace opsweep::bpu
