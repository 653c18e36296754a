#pragma once

// What the layers that run on the convolution engine share.

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {

/// Whether no quantised node reads the output. Such a layer streams its result to the host, which
/// lets it be 32 bits wide and have more channels.
bool ends_subgraph(const NodeView& node);

/// Checks the types, the bias, and the channels of one group.
void admit_product(const Admission& admission, int64_t channels, int64_t filters);

/// The real value of one unit of a channel's sum.
double sum_unit(const NodeView& node, int64_t channel);

/// An element of the bias, in units of a channel's sum.
int32_t bias_in_units(const NodeView& node, int64_t index, int64_t channel);

/// Each output channel's scale, with no bias yet.
std::vector<ChannelParameters> channel_scales(const NodeView& node, int64_t channels);

}  // namespace opsweep::bpu
