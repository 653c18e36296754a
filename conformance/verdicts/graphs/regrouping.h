#pragma once

#include <map>

#include "conformance/verdicts/propagation/step.h"

namespace opsweep {

/// What a compiler may add to a float result by regrouping the sums and products of several nodes:
/// a factor or an offset folded into weights, constants combined, a variance taken as E[x²] −
/// E[x]².
///
/// Any grouping of the same terms is off by a few roundings of the terms' magnitudes, where one
/// node is off by a rounding of its result. So each node is charged on the magnitudes of its
/// operands, and the charge reaches the outputs as any other error does.
class Regrouping {
 public:
  /// For each element, or empty. With `likely`, a sum's roundings count as they add up on average.
  std::vector<double> error_of(const Step& step, bool likely) const;
  /// It must be told of every node, in order.
  void note(const NodeView& node);

 private:
  int64_t terms_in(const std::string& name) const;
  std::vector<double> of_addition(const Step& step, bool likely) const;
  std::vector<double> of_batch_norm(const Step& step, bool likely) const;
  std::vector<double> of_factor(const Step& step) const;

  /// Of the sum of products that a value is a multiple of, with any offsets.
  std::map<std::string, int64_t> terms_;
  /// The terms of each mean.
  std::map<std::string, int64_t> means_;
  /// For x − mean: the name of x, and the mean's terms.
  std::map<std::string, std::pair<std::string, int64_t>> centred_;
};

}  // namespace opsweep
