#include "conformance/debugging/probe/probe.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include <nlohmann/json.hpp>

#include "conformance/runs/case_runner.h"
#include "conformance/runs/result_format.h"

namespace opsweep {
namespace {

Json number(double value) {
  return value == std::floor(value) ? Json(static_cast<int64_t>(value)) : Json(value);
}

/// Takes a case of each row in turn, so that an operator that always crashes does not look like a
/// device that is gone.
std::vector<std::pair<Task, RowSurvey*>> tasks_of_round(std::deque<RowSurvey>& surveys, int round) {
  std::multimap<size_t, std::pair<Task, RowSurvey*>> by_turn;
  for (RowSurvey& survey : surveys) {
    size_t turn = 0;
    for (const CaseSpec& spec : survey.cases_of_round(round)) {
      by_turn.emplace(turn++, std::pair(task_of(spec), &survey));
    }
  }
  std::vector<std::pair<Task, RowSurvey*>> tasks;
  for (auto& [turn, task] : by_turn) {
    tasks.push_back(std::move(task));
  }
  return tasks;
}

std::vector<RowSupport> survey(const Target& target, const SweepOptions& options, int64_t& cases) {
  std::deque<RowSurvey> surveys;
  for (const Row* row : selected_rows(target, options.selection.ops)) {
    surveys.emplace_back(target, *row, options.selection);
  }
  Progress progress;
  CaseRunner runner(target, options, {}, [&] {
    // The end of a round is not the end of the work.
    if (options.on_progress && progress.done < progress.total) {
      options.on_progress(progress);
    }
  });
  for (int round = 0; round < RowSurvey::rounds; ++round) {
    const auto tasks = tasks_of_round(surveys, round);
    progress.total += tasks.size();
    std::map<std::string, std::string> lines;
    size_t next = 0;
    runner.run(
        [&] { return next < tasks.size() ? std::optional(tasks[next++].first) : std::nullopt; },
        [&](const Task& task, const std::string& line) {
          lines[task.text] = line;
          ++progress.done;
        });
    // In the order of asking, so that the findings do not depend on --jobs.
    for (const auto& [task, asker] : tasks) {
      asker->record(parse_result(lines.at(task.text)).value());
    }
  }
  runner.close();
  cases += static_cast<int64_t>(progress.done);
  std::vector<RowSupport> support;
  std::ranges::transform(surveys, std::back_inserter(support), &RowSurvey::conclude);
  return support;
}

std::shared_ptr<const Target> narrowed_by(const ProbeReport& report, const Target& target) {
  const std::string file = "(the probe's findings)";
  auto files = target.files;
  files[file] = report.corrected_target(target, target.origin);
  return std::make_shared<const Target>(load_target(file, files));
}

/// On the narrowed target, whose plainest cases are of types that the device has.
std::vector<RowLimits> search_all_limits(ProbeReport& report, SweepOptions options) {
  const Target& target = *report.narrowed;
  options.jobs = 1;
  CaseRunner runner(target, options);
  const auto run = [&](const CaseSpec& spec) {
    ++report.cases;
    const Result result = runner.run(spec);
    if (result.is_unanswered()) {
      return Attempt::untried;
    }
    const bool works = result.verdict == Verdict::pass || result.verdict == Verdict::skipped;
    return works ? Attempt::works : Attempt::fails;
  };
  std::vector<RowLimits> found;
  size_t done = 0;
  for (const RowSupport& each : report.support) {
    const Row& row = *std::ranges::find(target.rows, each.row->key, &Row::key);
    if (row.backend) {
      found.push_back(search_limits(target, row, options.selection, run));
    } else if (each.row->backend) {
      found.push_back(search_limits(target, *each.row, options.selection,
                                    [](const CaseSpec&) { return Attempt::fails; }));
    }
    if (options.on_progress) {
      options.on_progress({++done, report.support.size()});
    }
  }
  return found;
}

Json describe_gaps(const Target& target, const std::vector<RowSupport>& support) {
  Json all = Json::array();
  for (const RowSupport& each : support) {
    for (const auto& [column, gaps] :
         {std::pair(target.backend, each.backend), std::pair(target.fallback, each.fallback)}) {
      for (const Gap& gap : gaps) {
        all.push_back({{"op", each.row->name}, {"column", column}, {"lacks", gap.text()}});
      }
    }
  }
  return all;
}

Json describe_failures(const std::vector<RowSupport>& support) {
  Json all = Json::array();
  for (const RowSupport& each : support) {
    if (each.failures > 0) {
      all.push_back(
          {{"op", each.row->name}, {"failures", each.failures}, {"example", each.failing_case}});
    }
  }
  return all;
}

}  // namespace

Json ProbeReport::describe(const Target& target) const {
  Json limits = Json::array();
  Json unreached = Json::array();
  Json not_running = Json::array();
  int confirmed = 0;
  for (const RowLimits& each : rows) {
    for (const FoundLimit& limit : each.limits) {
      limits.push_back({{"op", each.row->name},
                        {"rule", limit.rule},
                        {"subject", limit.subject},
                        {"bound", limit.is_upper ? "upper" : "lower"},
                        {"limit", number(limit.documented)},
                        {"found", limit.found ? number(*limit.found) : Json()},
                        {"exact", limit.exact},
                        {"failing_case", limit.exact ? Json(limit.failing_case) : Json()}});
    }
    for (const std::string& bound : each.unreached) {
      unreached.push_back({{"op", each.row->name}, {"bound", bound}});
    }
    if (!each.runs) {
      not_running.push_back(each.row->name);
    }
    confirmed += each.confirmed;
  }
  return {{"target", target.name},
          {"device", device},
          {"cases", cases},
          {"limits", limits},
          {"confirmed", confirmed},
          {"unreached", unreached},
          {"not_running", not_running},
          {"gaps", describe_gaps(target, support)},
          {"failing", describe_failures(support)}};
}

ProbeReport probe_limits(const Target& target, SweepOptions options) {
  options = with_defaults(target, options);
  ProbeReport report{options.device.name};
  report.support = survey(target, options, report.cases);
  report.narrowed = narrowed_by(report, target);
  report.rows = search_all_limits(report, options);
  return report;
}

}  // namespace opsweep
