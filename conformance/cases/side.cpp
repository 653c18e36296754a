#include "conformance/cases/side.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/targets/rules/operands.h"

namespace opsweep {
namespace {

using Kind = Expression::Kind;

constexpr double unbounded = -std::numeric_limits<double>::infinity();

bool is_upper_bound(const Expression& atom) {
  return atom.kind == Kind::less || atom.kind == Kind::less_equal;
}

bool has_written_items(const Expression& atom) {
  return atom.kind == Kind::member && atom.operands[1].kind == Kind::list;
}

void add_sides(const Rule& rule, const Expression& part, bool positive, std::vector<Side>& sides) {
  if (part.is_logical()) {
    for (const Expression& operand : part.operands) {
      add_sides(rule, operand, positive != (part.kind == Kind::negation), sides);
    }
    return;
  }
  if (part.is_quantifier()) {
    const size_t first = sides.size();
    add_sides(rule, part.operands[0], positive, sides);
    for (Side& side : std::span(sides).subspan(first)) {
      side.scopes.insert(side.scopes.begin(), &part);
    }
    return;
  }
  const auto add = [&](bool outcome, std::optional<double> edge = {},
                       const Expression* member = nullptr) {
    sides.push_back({&rule, &part, outcome, outcome == positive, edge, member});
  };
  if (part.is_ordering()) {
    const double outward = is_upper_bound(part) ? 1 : -1;
    const double last_inside = part.kind == Kind::less || part.kind == Kind::greater ? -outward : 0;
    add(true, last_inside);
    add(false, last_inside + outward);
  } else if (has_written_items(part)) {
    for (const Expression& item : part.operands[1].operands) {
      add(true, {}, &item);
    }
    add(false);
  } else if (part.kind >= Kind::equal && part.operands[1].value.number() != nullptr &&
             !part.in_float32) {
    add(part.kind == Kind::equal);
    add(part.kind != Kind::equal, 1);
    add(part.kind != Kind::equal, -1);
  } else {
    add(true);
    add(false);
  }
}

double least_of(const Expression& expression, const Row& row) {
  const auto operand = [&](size_t i) { return least_of(expression.operands[i], row); };
  switch (expression.kind) {
    case Kind::literal:
      return expression.value.number() != nullptr ? *expression.value.number() : unbounded;
    case Kind::feature:
      return row.features[expression.slot].least;
    case Kind::index:
      return operand(0);
    case Kind::add:
      return operand(0) + operand(1);
    case Kind::multiply:
      return std::min(operand(0), operand(1)) >= 0 ? operand(0) * operand(1) : unbounded;
    case Kind::modulo:
      return operand(1) > 0 ? 0 : unbounded;
    default:
      return unbounded;
  }
}

std::optional<std::string> why_no_such_word(const Side& side, const Row& row) {
  const Expression& subject = side.subject();
  if (!has_written_items(*side.atom) || subject.kind != Kind::feature) {
    return std::nullopt;
  }
  const std::vector<std::string>& words = row.features[subject.slot].words;
  const auto reaches_side = [&](const std::string& word) {
    const auto is_word = [&](const Expression& item) { return item.value == FeatureValue(word); };
    return side.member != nullptr ? is_word(*side.member)
                                  : std::ranges::none_of(side.atom->operands[1].operands, is_word);
  };
  if (words.empty() || std::ranges::any_of(words, reaches_side)) {
    return std::nullopt;
  }
  return side.member != nullptr
             ? fmt::format("{} does not take {} at these opsets", public_name(row.op),
                           side.member->text)
             : fmt::format("{} has no other {}", public_name(row.op), subject.text);
}

bool is_conjunction_of_bounds(const Expression& part) {
  return part.is_ordering() || (part.kind == Kind::conjunction &&
                                std::ranges::all_of(part.operands, is_conjunction_of_bounds));
}

/// +1 if the side lies above the bound, −1 if below.
double direction_of(const Side& outside) {
  const bool subject_on_left = &outside.subject() == outside.atom->operands.data();
  return is_upper_bound(*outside.atom) == subject_on_left ? 1 : -1;
}

bool has_same_slots(const Expression& a, const Expression& b) {
  return (a.kind != Kind::feature || a.slot == b.slot) &&
         std::ranges::equal(a.operands, b.operands, has_same_slots);
}

/// Where the channels may come last, `input.c` is another axis in each format of file.
bool is_same_subject(const Expression& a, const Expression& b, const Row& row) {
  return a.text == b.text && (!find_operator(row.op).channels_last || has_same_slots(a, b));
}

bool excludes(const Rule& other, const Side& outside, const Row& row) {
  if (!is_conjunction_of_bounds(other.holds) || other.when || !other.implied_by.empty()) {
    return false;
  }
  return std::ranges::any_of(sides_of(other), [&](const Side& side) {
    if (side.inside || !is_same_subject(side.subject(), outside.subject(), row) ||
        !side.edge_value() || !outside.edge_value() ||
        direction_of(side) != direction_of(outside)) {
      return false;
    }
    // Of two equal bounds the earlier stands, so that they do not imply each other.
    const double slack = direction_of(side) * (*outside.edge_value() - *side.edge_value());
    return slack > 0 || (slack == 0 && (&other < outside.rule || outside.rule->when));
  });
}

/// Adds the facts with each choice of items for the scopes. An empty list gives a missing item.
void add_bindings(std::span<const Expression* const> scopes, Facts facts, std::vector<Facts>& all) {
  if (scopes.empty()) {
    all.push_back(std::move(facts));
    return;
  }
  Facts items = items_in(scopes[0]->operands[1], facts).value_or(Facts());
  items.resize(std::max<size_t>(items.size(), 1));
  facts.emplace_back();
  for (const FeatureValue& item : items) {
    facts.back() = item;
    add_bindings(scopes.subspan(1), facts, all);
  }
}

}  // namespace

double Side::gap(const Facts& facts) const {
  const FeatureValue left = as_compared(*atom, evaluate(atom->operands[0], facts));
  const FeatureValue right = as_compared(*atom, evaluate(atom->operands[1], facts));
  if (left.number() == nullptr || right.number() == nullptr) {
    return 0;
  }
  double step = 1;
  if (atom->in_float32) {
    const auto nearer =
        static_cast<float>(std::min(std::abs(*left.number()), std::abs(*right.number())));
    step = std::nextafter(nearer, INFINITY) - nearer;
  }
  return (*left.number() - *right.number()) / step - edge.value_or(0);
}

Facts Side::bound(Facts facts) const {
  std::vector<Facts> bindings;
  add_bindings(scopes, std::move(facts), bindings);
  return std::move(*std::ranges::min_element(bindings, {}, [&](const Facts& binding) {
    const bool is_other_member =
        member != nullptr && evaluate(subject(), binding) != evaluate(*member, binding);
    return std::tuple(edge ? std::abs(gap(binding)) : 0, distance(*atom, outcome, binding),
                      is_other_member);
  }));
}

const Expression& Side::subject() const {
  if (atom->kind < Kind::less) {
    return *atom;
  }
  return atom->operands[atom->operands[0].kind == Kind::literal ? 1 : 0];
}

std::optional<double> Side::edge_value() const {
  if (!edge || atom->in_float32) {
    return std::nullopt;
  }
  const bool on_left = &subject() == atom->operands.data();
  const double* bound = atom->operands[on_left ? 1 : 0].value.number();
  return bound == nullptr ? std::nullopt : std::optional(*bound + (on_left ? *edge : -*edge));
}

std::string Side::text() const {
  return member != nullptr ? fmt::format("{} == {}", subject().text, member->text) : atom->text;
}

std::vector<Side> sides_of(const Rule& rule) {
  std::vector<Side> sides;
  add_sides(rule, rule.holds, true, sides);
  return sides;
}

std::optional<std::string> why_impossible(const Side& side, const Row& row) {
  const Expression& subject = side.subject();
  const double least =
      least_of(subject.kind == Kind::variable
                   ? side.scopes.at(side.scopes.size() - 1 - subject.slot)->operands[1]
                   : subject,
               row);
  if (const std::optional<double> value = side.edge_value(); value && *value < least) {
    return fmt::format("{} is never below {}", side.subject().text, least);
  }
  return why_no_such_word(side, row);
}

std::vector<std::string> tighter_rules(const Rule& rule, const Column& column, const Row& row) {
  if (!is_conjunction_of_bounds(rule.holds)) {
    return {};
  }
  std::set<std::string> names;
  for (const Side& side : sides_of(rule)) {
    if (side.inside || why_impossible(side, row)) {
      continue;
    }
    const auto tighter = std::ranges::find_if(column.rules, [&](const Rule& other) {
      return &other != &rule && excludes(other, side, row);
    });
    if (tighter == column.rules.end()) {
      return {};
    }
    names.insert(tighter->name);
  }
  return {names.begin(), names.end()};
}

}  // namespace opsweep
