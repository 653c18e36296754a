#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// One of a node's bodies as a graph of its own, which holds the values that it captures. It must
/// take `inputs` values, and give at least `outputs`.
Graph body_of(const NodeView& node, std::string_view name, size_t inputs, size_t outputs);

/// The value of a Loop's trip count or condition, or an If's.
int64_t control_value(const NodeView& node, const Tensor& tensor, std::string_view what);

/// How many values a Loop hands from trip to trip. They are its inputs from the third on.
size_t carried_count(const NodeView& loop);

/// Where a Scan cuts an input or stacks an output. At opset 8 the batch axis is not counted.
struct ScanAxis {
  size_t axis;
  bool reversed;
};

struct ScanLayout {
  /// At opset 8 the first input holds sequence lengths, and every other tensor has a batch axis.
  bool batched;
  /// The positions among the node's inputs of the first state and the first scanned tensor.
  size_t first_state;
  size_t first_scanned;
  std::vector<ScanAxis> scanned;
  int64_t steps;

  size_t states() const { return first_scanned - first_state; }
};

ScanLayout scan_layout_of(const NodeView& scan);
/// For scan output `i`, whose elements have this rank.
ScanAxis scan_output_axis(const NodeView& scan, size_t i, size_t rank);

/// The length that a SequenceMap's sequences share.
int64_t mapped_length(const NodeView& map);

}  // namespace opsweep
