#pragma once

#include "reference_ops/fixed/channels.h"

// The sums of products of all profiles, which differ only in their Channels.

namespace opsweep {

/// Each code less the zero point, for codes of up to 16 bits.
std::vector<int32_t> factors_of(const Tensor& codes);

void convolve_codes(const NodeView& node, const Channels& channels, Tensor& output);

/// Gemm and MatMul.
void multiply_codes(const NodeView& node, const Channels& channels, Tensor& output);

}  // namespace opsweep
