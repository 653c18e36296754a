#include <algorithm>
#include <utility>

#include "conformance/cases/row_plan.h"
#include "conformance/cases/slabs.h"
#include "conformance/cases/solver.h"

namespace opsweep {
namespace {

constexpr int full_search = 12'000;
constexpr int brief_search = 1'000;

class RuleSweeper {
 public:
  RuleSweeper(RowPlan& plan, const Column& column, const Rule& rule)
      : plan_(plan), column_(column), rule_(rule), result_{&plan.row(), &rule} {
    const Row& row = plan.row();
    for (const Rule& other : column.rules) {
      // A rule that this one implies breaks with it, and is not counted against it.
      if (&other != &rule && !follows_from_this(other)) {
        goal_.met.push_back(&other);
      }
    }
    if (row.matches) {
      goal_.met.push_back(&*row.matches);
    }
    if (row.backend && &column != &*row.backend) {
      goal_.declined_by = &*row.backend;
    }
  }

  RulePlan sweep() && {
    result_.implied_by = tighter_rules(rule_, column_, plan_.row());
    if (is_shadowed()) {
      for (const Rule& other : goal_.declined_by->rules) {
        result_.implied_by.push_back(other.name);
      }
    }
    if (result_.implied_by.empty() && !rule_.implied_by.empty() && !can_break_alone()) {
      result_.implied_by = rule_.implied_by;
    }
    if (result_.implied_by.empty()) {
      for (const Side& side : sides_of(rule_)) {
        result_.sides.push_back(reach(side));
      }
    }
    return std::move(result_);
  }

 private:
  /// A fallback that has all of the backend's rules gets nothing that it could take.
  bool is_shadowed() const {
    const bool all_real = std::ranges::none_of(plan_.row().types, &CaseType::quantised);
    const auto is_shared = [&](const Rule& own) {
      return std::ranges::any_of(column_.rules, [&](const Rule& other) {
        return other.text() == own.text() || (all_real && other.text() == "real_" + own.text());
      });
    };
    return goal_.declined_by != nullptr && std::ranges::all_of(goal_.declined_by->rules, is_shared);
  }

  bool follows_from_this(const Rule& other) const {
    return std::ranges::count(other.implied_by, rule_.name) > 0 ||
           std::ranges::count(tighter_rules(other, column_, plan_.row()), rule_.name) > 0;
  }

  ProbePtr search(const Side& side, int budget) {
    goal_.side = side;
    goal_.in_slabs = side.edge_value().value_or(0) > slab_elements;
    ProbePtr found = solve(plan_.space(), plan_.base().params, goal_, budget);
    if (found == nullptr && std::exchange(goal_.in_slabs, false)) {
      found = solve(plan_.space(), plan_.base().params, goal_, budget);
    }
    return found;
  }

  bool can_break_alone() {
    return std::ranges::any_of(sides_of(rule_), [&](const Side& side) {
      return !side.inside && !why_impossible(side, plan_.row()) && search(side, 2 * brief_search);
    });
  }

  SidePlan reach(const Side& side) {
    SidePlan planned{side.text(), side.inside, side.is_required()};
    planned.subject = side.subject().text;
    if (const auto reason = why_impossible(side, plan_.row())) {
      planned.impossible = *reason;
      return planned;
    }
    if (!side.inside && !rule_.always_met.empty() && !search(side, 2 * brief_search)) {
      planned.impossible = rule_.always_met;
      return planned;
    }
    const bool has_this_way = std::ranges::any_of(result_.sides, [&](const SidePlan& other) {
      return other.inside == side.inside && !other.case_id.empty();
    });
    const ProbePtr found =
        search(side, side.is_required() || !has_this_way ? full_search : brief_search);
    if (found == nullptr) {
      return planned;
    }
    planned.actual = evaluate(side.subject(), side.bound(found->facts));
    planned.case_id = plan_.add(*found, DataSet::random, rule_.name);
    // A long sum needs exact data to show a dropped tap, and extreme data to show an overflow.
    if (side.inside && side.is_required() && sums_terms(find_operator(plan_.row().op)) &&
        found->cost < plan_.budget() / 4) {
      for (const DataSet data : plan_.data_sets(*found)) {
        if (data == DataSet::sparse || data == DataSet::extremes) {
          plan_.add(*found, data, rule_.name);
        }
      }
    }
    return planned;
  }

  RowPlan& plan_;
  const Column& column_;
  const Rule& rule_;
  Goal goal_;
  RulePlan result_;
};

}  // namespace

void add_limit_cases(RowPlan& plan) {
  for (const std::optional<Column>* column : {&plan.row().backend, &plan.row().fallback}) {
    if (*column) {
      for (const Rule& rule : (*column)->rules) {
        plan.add(RuleSweeper(plan, **column, rule).sweep());
      }
    }
  }
}

}  // namespace opsweep
