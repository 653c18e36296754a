#include "conformance/targets/target.h"

#include <algorithm>

#include "conformance/targets/own/signature.h"
#include "core/ops/composite.h"

namespace opsweep {
namespace {

using Kind = Expression::Kind;

constexpr std::string_view option_prefix = "option.";

/// The first part of a false condition that is to blame.
const Expression& culprit(const Expression& condition, const Facts& facts) {
  if (condition.kind != Kind::conjunction) {
    return condition;
  }
  return culprit(condition.operands[distance(condition.operands[0], true, facts) > 0 ? 0 : 1],
                 facts);
}

/// The side of a condition that varies from node to node.
const Expression& subject_of(const Expression& condition) {
  if (condition.is_logical()) {
    return subject_of(condition.operands[0]);
  }
  if (condition.is_quantifier()) {
    return condition.operands[1];
  }
  if (condition.kind == Kind::call) {
    return condition.operands.empty() ? condition : condition.operands[0];
  }
  if (condition.kind < Kind::less) {
    return condition;
  }
  return condition.operands[condition.operands[0].kind == Kind::literal ? 1 : 0];
}

void add_violations(const Column& column, const Facts& facts, std::vector<Violation>& violations) {
  for (const Rule& rule : column.rules) {
    if (!rule.is_met(facts)) {
      const Expression& limit = culprit(rule.holds, facts);
      const Expression& subject = subject_of(limit);
      violations.push_back({rule.name, limit.text, evaluate(subject, facts), subject.text});
    }
  }
}

bool describes(const Row& row, const NodeView& node) {
  return row.op == node.node().op && (!row.matches || row.matches->is_met(row.facts(node, {})));
}

Judgement judge_parts(const Target& target, const NodeView& node, const Options& options) {
  const Graph parts = parts_of(node);
  Judgement worst{Placement::folded};
  for (const Node& part : parts.nodes) {
    Judgement own = target.judge({parts, part}, options);
    if (worst.documented == Placement::folded ||
        standing(own.documented) > standing(worst.documented)) {
      worst = std::move(own);
    }
  }
  return worst;
}

Placement placement_by(const Column& column, Placement unless_folded) {
  return column.folded ? Placement::folded : unless_folded;
}

}  // namespace

double Rule::distance(bool wanted, const Facts& facts, Override override) const {
  const double own = opsweep::distance(holds, wanted, facts, override);
  if (!when) {
    return own;
  }
  const double guard = opsweep::distance(*when, !wanted, facts);
  return wanted ? std::min(own, guard) : own + guard;
}

std::string Rule::text() const {
  return when ? fmt::format("{}, when {}", holds.text, when->text) : holds.text;
}

bool Column::accepts(const Facts& facts) const {
  return std::ranges::all_of(rules, [&](const Rule& rule) { return rule.is_met(facts); });
}

Facts Row::facts(const NodeView& node, const Options& options) const {
  Facts values;
  values.reserve(features.size());
  for (const Feature& feature : features) {
    values.push_back(feature.read ? feature.read(node)
                                  : options.contains(feature.name.substr(option_prefix.size())));
  }
  return values;
}

Placement Row::documented(const Facts& facts) const {
  if (backend && backend->accepts(facts)) {
    return best();
  }
  return fallback && fallback->accepts(facts) ? placement_by(*fallback, Placement::fallback)
                                              : Placement::refused;
}

Judgement Row::judge(const Facts& facts) const {
  Judgement judgement{documented(facts)};
  if (backend) {
    add_violations(*backend, facts, judgement.violations);
  }
  if (fallback && judgement.documented == Placement::refused) {
    add_violations(*fallback, facts, judgement.violations);
  }
  return judgement;
}

Placement Row::best() const {
  if (backend) {
    return placement_by(*backend, Placement::native);
  }
  return fallback ? placement_by(*fallback, Placement::fallback) : Placement::refused;
}

std::vector<std::string> Row::options() const {
  std::vector<std::string> names;
  for (const Feature& feature : features) {
    if (!feature.read) {
      names.push_back(feature.name.substr(option_prefix.size()));
    }
  }
  return names;
}

const Row* Target::row_for(const NodeView& node) const {
  const Row* equivalent = nullptr;
  for (const Row& row : rows) {
    if (describes(row, node)) {
      // Of the rows of a user's own operator, one whose shapes have the node's ranks goes first.
      if (!row.signature || row.signature->has_ranks_of(node)) {
        return &row;
      }
      equivalent = equivalent == nullptr ? &row : equivalent;
    }
    for (const Row& other : row.equivalents) {
      equivalent = equivalent == nullptr && describes(other, node) ? &other : equivalent;
    }
  }
  return equivalent;
}

Judgement Target::judge(const NodeView& node, const Options& options) const {
  const Row* row = row_for(node);
  if (row == nullptr && is_composite(node)) {
    return judge_parts(*this, node, options);
  }
  Judgement judgement =
      row != nullptr ? row->judge(row->facts(node, options)) : Judgement{Placement::refused};
  if (row == nullptr || !row->backend) {
    judgement.violations.insert(
        judgement.violations.begin(),
        {"listed", fmt::format("an operator that the list gives to {}", backend),
         public_name(node.node().op), "operator"});
  }
  return judgement;
}

}  // namespace opsweep
