#include "conformance/runs/planning.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include <fnmatch.h>

#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/row_plan.h"
#include "conformance/cases/usage/usage_cases.h"
#include "conformance/runs/worker_pool.h"
#include "conformance/verdicts/strengthening.h"

namespace opsweep {
namespace {

bool is_filtered_out(const Selection& selection, const std::string& id) {
  return !selection.filter.empty() && fnmatch(selection.filter.c_str(), id.c_str(), 0) != 0;
}

Plan plan_row(const Target& target, const Row& row, const Selection& selection) {
  RowPlan row_plan(target, row, selection);
  add_limit_cases(row_plan);
  add_interior_cases(row_plan);
  add_everyday_cases(row_plan);
  add_mode_cases(row_plan);
  Plan plan = std::move(row_plan).finish();
  strengthen(target, selection, plan);
  add_inferences(target, plan.cases);
  add_sized_cases(target, selection.level, plan.cases);
  std::erase_if(plan.cases, [&](auto& spec) { return is_filtered_out(selection, spec.id); });
  return plan;
}

/// False if the filter's first, plain letters rule out every id of the source.
bool may_match(const std::string& filter, const std::string& source) {
  const std::string plain = filter.substr(0, filter.find_first_of("*?[\\"));
  const std::string stem = fmt::format("{}/{}/", graphs_name, source);
  return plain.starts_with(stem) || stem.starts_with(plain);
}

Plan plan_graphs(const Target& target, const GraphSource& source, const Selection& selection) {
  Plan plan{source.plan(target, selection)};
  // Strengthening is the costly part, and changes only the last word of an id.
  std::erase_if(plan.cases, [&](const CaseSpec& spec) {
    return is_filtered_out(selection, spec.id) &&
           is_filtered_out(selection, spec.graph->id(name_of(DataSet::contrast)));
  });
  strengthen_graphs(target, selection, plan.cases);
  std::erase_if(plan.cases, [&](auto& spec) { return is_filtered_out(selection, spec.id); });
  return plan;
}

}  // namespace

void plan_rows(const Target& target, const Selection& selection,
               const std::function<void(Plan)>& take) {
  std::vector<std::packaged_task<Plan()>> tasks;
  std::vector<std::future<Plan>> plans;
  for (const Row* row : selected_rows(target, selection.ops)) {
    tasks.emplace_back([&, row] { return plan_row(target, *row, selection); });
    plans.push_back(tasks.back().get_future());
  }
  const auto rows = std::ssize(tasks);
  for (const auto& [name, source] : graph_sources().entries()) {
    if (source.plan && selects_graphs(selection.ops) && may_match(selection.filter, name)) {
      tasks.emplace_back([&, own = &source] { return plan_graphs(target, *own, selection); });
      plans.push_back(tasks.back().get_future());
    }
  }
  // The graphs are handed over last, but take longest.
  std::ranges::rotate(tasks, tasks.begin() + rows);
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
    Plan part = plan.get();
    add_inferences_to_graphs(part.cases);
    take(std::move(part));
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
