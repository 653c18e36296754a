#pragma once

#include "reference_ops/float/transformer/steps.h"

namespace opsweep {

/// The softmax of scores that have errors, and means weighted by it.
///
/// An error in a score only moves weight between the terms, so it costs a mean no more than the
/// distance of those terms from it. That is far less than a product of independent errors allows.
class Weighting {
 public:
  /// There is a score at least. The softmax is taken in `type` and then cast to `result_type`.
  Weighting(std::span<const Bounded> scores, DType type, DType result_type);

  /// Whether the sum that divides every weight is NaN in some correct implementation.
  bool may_be_nan() const { return is_open_ || std::isnan(shares_[0].weight.value); }
  Bounded weight(size_t i) const;
  /// Of a value for each score, summed in `type`.
  Bounded mean(std::span<const double> values, DType type) const;

 private:
  struct Share {
    /// With the errors of the roundings that are its own.
    Bounded weight;
    /// How much weight the scores' errors can move to it or from it, and are likely to.
    double moved = 0;
    double likely_moved = 0;
    /// Its weight may come out as 0.
    bool may_vanish = false;
    bool is_open = false;
  };

  void share_out_nan(std::span<const Bounded> scores, DType result_type);
  void add_moves(std::span<const Bounded> exponents, double sum, double least);
  void add_error_of_sum(DType type);

  std::vector<Share> shares_;
  /// No mean is defined.
  bool is_open_ = false;
  double likely_moved_squared_ = 0;
  /// The relative errors of the sum that divides every weight.
  double sum_error_ = 0;
  double likely_sum_error_ = 0;
};

}  // namespace opsweep
