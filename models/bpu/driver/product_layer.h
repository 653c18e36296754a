#pragma once

// What the layers that run on the convolution engine share.

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {

/// Whether no quantised node reads the output. Such a layer streams its result to the host, which
/// lets it be 32 bits wide and have more channels.
bool ends_subgraph(const NodeView& node);

/// Checks the types, the bias, and the channels of one group.
void admit_product(const Admission& admission, int64_t channels, int64_t filters);

/// The real value of one unit of each channel's sum, and what follows from it.
class SumUnits {
 public:
  SumUnits(const NodeView& node, int64_t channels);

  /// An element of the bias, in units of a channel's sum.
  int32_t bias(int64_t index, int64_t channel) const;
  /// Each channel's scale, with no bias.
  std::vector<ChannelParameters> scales() const;
  /// The same, and the bias if there is one. Its elements lie `step` apart.
  std::vector<ChannelParameters> parameters(int64_t step = 1) const;

 private:
  std::vector<double> units_;
  const TensorType& output_;
  const Tensor* bias_;
  double beta_;
};

}  // namespace opsweep::bpu
