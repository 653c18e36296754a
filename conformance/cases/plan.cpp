#include "conformance/cases/plan.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <thread>

#include <fnmatch.h>

#include "conformance/cases/row_plan.h"
#include "conformance/comparison/strengthening.h"
#include "conformance/run/worker_pool.h"

namespace opsweep {
namespace {

constexpr std::array<std::string_view, 3> level_names{"smoke", "nightly", "full"};

Plan plan_row(const Target& target, const Row& row, const Selection& selection) {
  RowPlan row_plan(target, row, selection);
  add_limit_cases(row_plan);
  add_interior_cases(row_plan);
  add_everyday_cases(row_plan);
  add_mode_cases(row_plan);
  Plan plan = std::move(row_plan).finish();
  strengthen(target, selection, plan);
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
  std::vector<std::packaged_task<Plan()>> tasks;
  std::vector<std::future<Plan>> plans;
  for (const Row* row : selected_rows(target, selection.ops)) {
    tasks.emplace_back([&, row] { return plan_row(target, *row, selection); });
    plans.push_back(tasks.back().get_future());
  }
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> planners(std::min<size_t>(available_cores(), tasks.size()));
  for (std::jthread& planner : planners) {
    planner = std::jthread([&](const std::stop_token& stop) {
      for (size_t i = next++; i < tasks.size() && !stop.stop_requested(); i = next++) {
        tasks[i]();
      }
    });
  }
  for (std::future<Plan>& plan : plans) {
    take(plan.get());
  }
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
