#pragma once

#include "conformance/cases/case.h"

namespace opsweep {

/// A user's tolerance, as it applies to one case. It acts on an output before the comparison sees
/// it: an element that lies within the tolerance is taken for the expected one. So it can only
/// widen, and it does so for the checks of a whole output too.
class Leeway {
 public:
  /// None.
  Leeway() = default;
  /// It refers to the target.
  static Leeway of(const Target& target, const CaseSpec& spec, const Case& test);

  bool applies_to(const TensorType& output) const { return !tables_for(output).empty(); }
  /// The output, with the expected element in the place of each that is within the tolerance.
  Tensor forgiven(const Tensor& expected, const Tensor& actual) const;
  /// "2 steps"
  std::string amounts(const TensorType& output) const;

 private:
  /// The tables that speak of one operator in the case's type, the most specific first.
  using Tables = std::vector<const ToleranceTable*>;

  const ToleranceTable* first_to_decide(const Tables& tables, const TensorType& output) const;
  /// An element is forgiven if any of these allows it.
  Tables tables_for(const TensorType& output) const;

  /// For a graph case, those for all graphs. They go before its operators'.
  Tables of_graphs_;
  std::vector<Tables> of_operators_;
  bool has_one_result_ = false;
};

}  // namespace opsweep
