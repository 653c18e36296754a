#include "conformance/debugging/probe/bound.h"

#include <array>
#include <cmath>

namespace opsweep {

using Kind = Expression::Kind;

std::vector<Bound> Bound::all_in(Rule& rule) {
  const std::vector<Side> sides = sides_of(rule);
  std::vector<Bound> bounds;
  for (const Side& inside : sides) {
    const std::optional<double> edge = inside.edge_value();
    if (!inside.inside || !inside.scopes.empty() || !inside.atom->is_ordering() || !edge ||
        *edge != std::floor(*edge)) {
      continue;
    }
    for (const Side& outside : sides) {
      if (outside.atom == inside.atom && !outside.inside) {
        bounds.push_back({inside, outside});
      }
    }
  }
  return bounds;
}

Bound::Bound(const Side& inside, const Side& outside)
    : inside_(inside),
      outside_(outside),
      direction_(*outside.edge_value() - *inside.edge_value()),
      documented_(direction_ * *inside.edge_value()),
      number_(const_cast<Expression*>(
          &inside.atom->operands[&inside.subject() == inside.atom->operands.data() ? 1 : 0])),
      written_(*number_->value.number()) {}

void Bound::move_to(double reach) {
  const double number = written_ + direction_ * (reach - documented_);
  number_->value = number;
  number_->text = fmt::format("{:.0f}", number + 0.0);
}

std::optional<double> Bound::reach_of(const Facts& facts) const {
  const FeatureValue value = evaluate(inside_.subject(), facts);
  const bool decides = rule().distance(true, facts, {outside_.atom, outside_.outcome}) > 0;
  return decides && value.number() != nullptr ? std::optional(direction_ * *value.number())
                                              : std::nullopt;
}

std::string spell(const Expression& condition) {
  const auto operand = [&](size_t i) {
    const Expression& part = condition.operands[i];
    const bool binds_looser = part.is_logical() && part.kind > condition.kind;
    return binds_looser ? "(" + spell(part) + ")" : spell(part);
  };
  if (condition.is_ordering()) {
    constexpr std::array symbols{"<", "<=", ">", ">="};
    return fmt::format("{} {} {}", condition.operands[0].text,
                       symbols.at(static_cast<int>(condition.kind) - static_cast<int>(Kind::less)),
                       condition.operands[1].text);
  }
  if (!condition.is_logical() ||
      (condition.kind == Kind::negation && condition.operands[0].kind == Kind::member)) {
    return condition.text;
  }
  return condition.kind == Kind::negation
             ? "not " + operand(0)
             : fmt::format("{} {} {}", operand(0),
                           condition.kind == Kind::conjunction ? "and" : "or", operand(1));
}

}  // namespace opsweep
