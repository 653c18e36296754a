#pragma once

#include <vector>

#include "models/npu/commands.h"

namespace opsweep::npu {

/// Unrolls the windows of an input tile into the array's rows, one for each output pixel.
class Feeder {
 public:
  Feeder(const ArrayCommand& command, const std::byte* input, const sim::ActiveFault& fault);

  /// Taps, and within each the channels of all groups. Padding is the zero point.
  void feed_codes(int64_t pixel, std::byte* row) const;
  /// Channels, and within each the taps. Padding is +0, or is marked as not live.
  void feed_reals(int64_t pixel, int64_t group, double* row, uint8_t* live) const;

 private:
  /// Calls `visit` for each row of taps with the position of its input line, or −1 for padding,
  /// and the column of its first tap.
  template <class Visit>
  void for_each_line(int64_t pixel, Visit visit) const;

  const ArrayCommand& command_;
  const std::byte* input_;
  int width_;
  std::vector<std::byte> zero_codes_;
  std::vector<double> reals_;
};

/// The size of a command's input tile.
int64_t input_elements(const ArrayCommand& command);

}  // namespace opsweep::npu
