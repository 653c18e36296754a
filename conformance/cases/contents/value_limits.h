#pragma once

#include "conformance/cases/contents/mentions.h"
#include "conformance/cases/draft.h"
#include "conformance/targets/rules/content_features.h"

namespace opsweep {

/// "weights.sum"
std::string knob_name(const NamedContent& content);

/// The whole numbers at and beside those that the rules mention.
std::vector<int64_t> integers_near(const Mentions& mentions);

/// A cap for each `min`, `max`, `bits` and `sum` that the row's rules name.
Knobs value_knobs(const Row& row);

/// What those knobs make of one constant.
///
/// The rules are told the furthest that its values may go. Where no rule could tell that from what
/// is drawn, the data set's values stay, held within the caps. Otherwise they are made to reach it.
class ValueLimits {
 public:
  ValueLimits(Draft& draft, const std::string& operand, const TensorType& type);

  FeatureValue promise(NamedContent::Kind kind) const;
  void impose(Tensor& values) const;

  /// A sum within a narrowed range can be promised only if the zero point lies in it.
  bool needs_middle_zero() const { return channels_ && is_narrowed_; }
  int32_t middle() const { return static_cast<int32_t>((low_ + high_ + 1) / 2); }
  bool holds(int64_t code) const { return low_ <= code && code <= high_; }

 private:
  void read_range(Draft& draft, const std::string& operand);
  void read_sum(Draft& draft, const NamedContent& content, const TensorType& type);
  void impose_range(Tensor& values) const;
  void impose_sum(Tensor& values) const;

  DType dtype_;
  int64_t low_ = 0;
  int64_t high_ = 0;
  bool is_narrowed_ = false;
  bool reaches_ends_ = false;
  /// Set if a rule names the sum.
  std::optional<OutputChannels> channels_;
  int64_t sum_ = 0;
  bool reaches_sum_ = false;
};

}  // namespace opsweep
