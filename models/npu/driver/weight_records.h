#pragma once

#include "models/npu/driver/job.h"

// The driver packs a product's weights that are quantised in blocks, before the job starts.

namespace opsweep::npu {

/// Whether a MatMul's or a Gemm's right operand is quantised in blocks.
bool has_block_weights(const NodeView& node);

/// What such weights lack for the array to take them, or null if nothing.
const char* block_weights_need(const NodeView& node);

struct PackedWeights {
  WeightRecord record;
  /// [batch…, records, n], whose elements are whole records.
  Data data;
};

PackedWeights pack_weights(const NodeView& node, Job& job);

}  // namespace opsweep::npu
