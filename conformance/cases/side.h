#pragma once

#include <optional>

#include "conformance/targets/target.h"

namespace opsweep {

/// One side of one comparison in a rule: what a limit case aims at.
struct Side {
  const Rule* rule;
  const Expression* atom;
  /// What the comparison gives on this side, and whether the rule then holds.
  bool outcome;
  bool inside;
  /// Left minus right at the last value inside, or the first outside.
  std::optional<double> edge;
  /// For `in`, the item that the value must be.
  const Expression* member = nullptr;
  /// Each `all` or `any` around the comparison, the outermost first.
  std::vector<const Expression*> scopes;

  /// A bound must be reached on both sides. For other comparisons, any one way in and out will do.
  bool is_required() const { return atom->is_ordering(); }
  /// The operand that is not a constant.
  const Expression& subject() const;
  /// The value that the subject has at the edge, if the other operand is a number.
  std::optional<double> edge_value() const;
  /// The signed distance from the edge, in steps: of 1, or for scales from one float32 to the next.
  double gap(const Facts& facts) const;
  /// The facts as the comparison sees them, with the item of each scope that is nearest to this
  /// side.
  Facts bound(Facts facts) const;
  std::string text() const;
};

std::vector<Side> sides_of(const Rule& rule);

/// Why no case can lie on this side, where that follows from what its features can be.
std::optional<std::string> why_impossible(const Side& side, const Row& row);

/// The rules of the column that bound the same expression as tightly as this whole rule does.
std::vector<std::string> tighter_rules(const Rule& rule, const Column& column, const Row& row);

}  // namespace opsweep
