#pragma once

#include "reference_ops/fixed/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {

/// Gemm's factor, and 1 for other products.
double alpha_of(const NodeView& node);

/// What follows each output channel's sum of products: its bias, the accumulator's width and its
/// requantiser.
class Channels {
 public:
  /// The real factor from a channel's sum, whose unit is given, to its output's codes.
  using Factor = std::function<double(int64_t channel, double unit)>;

  /// With no factor, the sums are the results.
  Channels(const NodeView& node, Arithmetic arithmetic, int64_t count, const Factor& factor);

  /// An element of the bias, in the units of a channel's sum.
  int64_t bias(int64_t index, int64_t channel) const;
  /// The code for a sum that has its bias.
  int64_t finish(int64_t sum, int64_t channel) const;
  /// Turns sums of one channel, which lack its own bias, into codes.
  void finish_all(std::span<int64_t> sums, int64_t channel) const;

 private:
  Arithmetic arithmetic_;
  DType type_;
  int64_t zero_point_ = 0;
  const Tensor* bias_;
  ChannelOf bias_channel_;
  double beta_;
  std::vector<double> units_;
  std::vector<Multiplier> multipliers_;
};

}  // namespace opsweep
