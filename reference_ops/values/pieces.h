#pragma once

#include "reference_ops/evaluator.h"

namespace opsweep {

/// Cuts and joins tensors for a ValueKernel, with nodes that its step runs.
class Pieces {
 public:
  Pieces(const NodeView& owner, const NodeStep& step) : owner_(owner), step_(step) {}

  /// One position along an axis, without that axis.
  Tensor at(const Tensor& whole, size_t axis, int64_t position) const;
  /// `count` positions along an axis.
  Tensor cut(const Tensor& whole, size_t axis, int64_t first, int64_t count) const;
  /// At least one tensor, joined along an axis that they have.
  Tensor join(const std::vector<Tensor>& parts, size_t axis) const;
  /// At least one tensor, all of one type and shape, joined along a new axis.
  Tensor stack(std::vector<Tensor> parts, size_t axis) const;

 private:
  Tensor run(const char* op, std::vector<Tensor> operands, size_t axis) const;

  const NodeView& owner_;
  const NodeStep& step_;
};

}  // namespace opsweep
