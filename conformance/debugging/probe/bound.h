#pragma once

#include "conformance/cases/side.h"

namespace opsweep {

/// A comparison of something with a whole number in a rule, which can be moved to another number.
/// Its values are reaches: the subject's value, negated for a lower bound, so that more is further.
class Bound {
 public:
  /// Every such comparison. They refer to the rule, and edit it.
  static std::vector<Bound> all_in(Rule& rule);

  const Rule& rule() const { return *inside_.rule; }
  const std::string& subject() const { return inside_.subject().text; }
  bool is_upper() const { return direction_ > 0; }
  /// The side that a case at the bound lies on, or one just beyond it.
  const Side& side(bool inside) const { return inside ? inside_ : outside_; }

  double documented() const { return documented_; }
  double value_at(double reach) const { return direction_ * reach + 0.0; }
  /// The furthest reach that the rule now allows.
  void move_to(double reach);
  /// A case's reach, if this comparison matters to it.
  std::optional<double> reach_of(const Facts& facts) const;

 private:
  Bound(const Side& inside, const Side& outside);

  Side inside_;
  Side outside_;
  double direction_;
  double documented_;
  Expression* number_;
  double written_;
};

/// A condition as text, with the numbers that its bounds now have.
std::string spell(const Expression& condition);

}  // namespace opsweep
