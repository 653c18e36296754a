#pragma once

// The features that speak of a tensor's encoding, and of a constant's values.

#include "conformance/targets/contents.h"
#include "core/ops/operator.h"

namespace opsweep {

/// A longer constant has no `values`.
constexpr int64_t most_listed_values = 256;

std::vector<Feature> content_features(const Operator& op);

/// What must be settled for the feature of this name to be known. Empty for most.
std::vector<NamedContent> contents_behind(const Operator& op, const std::string& feature);

/// The tensors of a node that a target calls by this name: "output", an operand's name, "input" for
/// the first operand, or "weights" or "bias" for an operand of that kind.
std::vector<std::string> tensors_called(const NodeView& node, const std::string& name);

/// The width of the narrowest integer of the type's signedness that holds the range.
int bits_for(int64_t low, int64_t high, DType dtype);

/// The positions of weights' elements among the output channels.
class OutputChannels {
 public:
  OutputChannels(const NodeView& node, const Shape& weights);

  int64_t count() const { return groups_ * per_group_; }
  int64_t of(int64_t index) const {
    return index / group_size_ * per_group_ + index / stride_ % per_group_;
  }
  /// For each, the sum of its weights' distances from their zero point.
  std::vector<double> sums(const Tensor& weights) const;

 private:
  int64_t groups_ = 1;
  int64_t per_group_ = 1;
  int64_t stride_ = 1;
  int64_t group_size_ = 1;
};

}  // namespace opsweep
