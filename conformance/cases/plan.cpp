#include "conformance/cases/plan.h"

#include <algorithm>
#include <array>
#include <deque>
#include <future>

#include <fnmatch.h>

#include "conformance/cases/row_plan.h"
#include "conformance/run/worker_pool.h"

namespace opsweep {
namespace {

constexpr std::array<std::string_view, 3> level_names{"smoke", "nightly", "full"};

Plan plan_row(const Target& target, const Row& row, const Selection& selection) {
  RowPlan row_plan(target, row, selection);
  add_limit_cases(row_plan);
  add_interior_cases(row_plan);
  Plan plan = std::move(row_plan).finish();
  std::erase_if(plan.cases, [&](const CaseSpec& spec) {
    return !selection.filter.empty() && fnmatch(selection.filter.c_str(), spec.id.c_str(), 0) != 0;
  });
  return plan;
}

}  // namespace

std::string_view name_of(Level level) { return level_names.at(static_cast<size_t>(level)); }

Level parse_level(std::string_view name) {
  const auto* found = std::ranges::find(level_names, name);
  if (found == level_names.end()) {
    throw InputError("level '{}' is not one of {}", name, fmt::join(level_names, ", "));
  }
  return static_cast<Level>(found - level_names.begin());
}

bool RulePlan::counts() const {
  return std::ranges::any_of(sides,
                             [](auto& side) { return !side.inside && side.impossible.empty(); });
}

std::vector<const Row*> selected_rows(const Target& target, const std::vector<std::string>& ops) {
  const auto is_named = [](const Row& row, const std::string& op) {
    return row.name == op || row.key == op;
  };
  for (const std::string& op : ops) {
    if (std::ranges::none_of(target.rows, [&](const Row& row) { return is_named(row, op); })) {
      std::vector<std::string> names;
      std::ranges::transform(target.rows, std::back_inserter(names), &Row::name);
      throw InputError("target {} lists no operator '{}'{}", target.name, op,
                       suggestion(op, names));
    }
  }
  std::vector<const Row*> rows;
  for (const Row& row : target.rows) {
    if (ops.empty() || std::ranges::any_of(ops, [&](auto& op) { return is_named(row, op); })) {
      rows.push_back(&row);
    }
  }
  return rows;
}

void plan_rows(const Target& target, const Selection& selection,
               const std::function<void(Plan)>& take) {
  // Rows differ widely in cost, so more are under way than there are cores.
  const size_t most_under_way = size_t{4} * available_cores();
  std::deque<std::future<Plan>> under_way;
  const auto drain_to = [&](size_t count) {
    for (; under_way.size() > count; under_way.pop_front()) {
      take(under_way.front().get());
    }
  };
  for (const Row* row : selected_rows(target, selection.ops)) {
    drain_to(most_under_way - 1);
    under_way.push_back(
        std::async(std::launch::async, [&, row] { return plan_row(target, *row, selection); }));
  }
  drain_to(0);
}

Plan make_plan(const Target& target, const Selection& selection) {
  Plan plan;
  plan_rows(target, selection, [&](Plan part) {
    std::ranges::move(part.cases, std::back_inserter(plan.cases));
    std::ranges::move(part.rules, std::back_inserter(plan.rules));
  });
  return plan;
}

}  // namespace opsweep
