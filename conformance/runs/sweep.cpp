#include "conformance/runs/sweep.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/runs/case_runner.h"
#include "conformance/runs/conclusion.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/stored_run.h"
#include "conformance/runs/telling_order.h"
#include "core/digest.h"
#include "core/files.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

constexpr int64_t no_result = -1;
/// On a cluster, every batch closes a device of its own.
constexpr size_t most_close_errors = 8;
/// Of a budget: kept for summing up and drawing each case, but never more than this share.
constexpr double seconds_to_conclude_a_case = 3e-4;
constexpr double largest_concluding_share = 0.25;
/// Of a budget: kept for the cases that are under way, since a board may not like being cut off.
constexpr double draining_share = 0.03;

/// Stops the cases that are still under way when the budget is spent.
struct OutOfTime : std::exception {};

fs::path folder_for(const SweepOptions& options) {
  if (options.resume && options.out.empty()) {
    throw InputError("--resume needs the run's folder, as --out");
  }
  return options.out;
}

std::string why_no_case(const SweepOptions& options, int64_t invalid_points) {
  if (!options.selection.filter.empty()) {
    return fmt::format("no case matches the filter '{}'", options.selection.filter);
  }
  if (invalid_points > 0) {
    return "no point of the grid gives a valid case";
  }
  return options.source.failed_in.empty()
             ? "there is no case to run"
             : fmt::format("no selected case failed in {}", options.source.failed_in.string());
}

/// A summary that is damaged, or whose results have lost lines, is what --resume mends.
std::optional<Summary> intact_summary(const fs::path& folder) {
  try {
    return read_summary(folder);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void tell(const SweepOptions& options, const Progress& progress) {
  if (options.on_progress) {
    options.on_progress(progress);
  }
}

void run_here(const Target& target, const SweepOptions& options, OpenRun& run) {
  CaseRunner runner(target, options, run.folder(), [&] {
    tell(options, run.progress());
    if (run.is_out_of_time()) {
      throw OutOfTime();
    }
  });
  try {
    runner.run([&] { return run.next(); },
               [&](const Task& task, const std::string& line) { run.add(task.number, line); });
  } catch (const OutOfTime&) {
    tell(options, run.progress());
  }
  run.add_close_errors(runner.close());
}

}  // namespace

OpenRun::OpenRun(const Target& target, const SweepOptions& options)
    : target_(target),
      folder_(folder_for(options), options.resume, target.name),
      tasks_(folder()),
      allow_mixed_(options.allow_mixed),
      expected_(options.expected) {
  if (const std::optional<Summary> earlier = intact_summary(folder())) {
    expected_.inherit_from({folder(), *earlier});
  } else if (folder_.held_a_run() && expected_.baseline.empty() &&
             fs::exists(folder() / "changes.jsonl")) {
    throw InputError(
        "{} had a baseline, and its summary.json no longer says which; give --baseline",
        folder().string());
  }
  expected_.check_baseline(target.name, {folder()});
  plan(target, with_defaults(target, options));
  origin_.labels = Origin::of(description_).labels;
  if (folder_.held_a_run()) {
    take_over_results(target, options.labels);
  }
  save_description();
}

void OpenRun::plan(const Target& target, const SweepOptions& options) {
  size_t cases = 0;
  uint64_t digest = 0;
  std::optional<ModelNotes> model_notes;
  TellingOrder telling(target);
  std::vector<float> worths;
  const auto take = [&](const Plan& part) {
    std::vector<const CaseSpec*> own;
    for (const CaseSpec& spec : part.cases) {
      digest = hash_of(spec.id, digest);
      if (static_cast<int64_t>(cases++) % options.shard.count == options.shard.number - 1) {
        tasks_.add(task_of(spec));
        own.push_back(&spec);
      }
    }
    tasks_.flush();
    model_notes = part.model_notes;
    progress_.total = tasks_.size();
    if (options.budget) {
      std::ranges::copy(telling.worth_of(own), std::back_inserter(worths));
    }
    std::ranges::transform(part.rules, std::back_inserter(rules_), RuleRecord::of);
    tell(options, {.total = progress_.total, .planning = true});
  };
  int64_t invalid_points = 0;
  if (options.plan) {
    take(options.plan());
  } else {
    invalid_points = options.source.plan_in_parts(target, options.selection, take);
  }
  if (cases == 0) {
    throw InputError("{}", why_no_case(options, invalid_points));
  }
  order_.resize(worths.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, std::greater(), [&](size_t number) { return worths[number]; });
  offsets_.assign(progress_.total, no_result);
  description_ = describe_run(target, options, {cases, to_digest(digest), invalid_points});
  description_.model_notes = std::move(model_notes);
}

void OpenRun::take_over_results(const Target& target, const Settings& labels) {
  const RunDescription earlier = read_run_description(folder());
  std::string difference = difference_between(earlier, description_);
  if (difference.empty() && earlier.shard != description_.shard) {
    difference = fmt::format("it is shard {}", earlier.shard.number);
  }
  if (!difference.empty()) {
    throw InputError("{} holds another run, which cannot be resumed as this one: {}",
                     folder().string(), difference);
  }
  description_.started = earlier.started;
  folder_.drop_torn_line();
  ResultIndex index(folder());
  for (size_t number = 0; number < tasks_.size(); ++number) {
    const auto entry = index.find(case_of_task(target, tasks_.at(number).text).id);
    if (entry && !entry->result.is_left()) {
      offsets_[number] = entry->offset;
      ++progress_.done;
      progress_.failures += entry->result.failed() ? 1 : 0;
    }
  }
  resumed_results_ = progress_.done;
  take_over_origin(earlier, labels);
  if (progress_.done < progress_.total) {
    save_description();
    fs::remove(folder() / "summary.json");
  }
}

void OpenRun::take_over_origin(const RunDescription& earlier, const Settings& labels) {
  // A label that is not given again stays as it was.
  Origin part{.labels = Origin::of(earlier).labels};
  for (const auto& [name, value] : labels) {
    part.labels[name] = {value};
  }
  origin_ = resumed_results_ > 0 ? Origin::of(earlier) : part;
  add_origin(part);
  description_.close_errors = earlier.close_errors;
  description_.interruptions = earlier.interruptions;
}

void OpenRun::add_origin(const Origin& part) {
  Origin joined = origin_;
  const std::string difference = joined.add(part);
  if (!difference.empty() && resumed_results_ > 0 && !allow_mixed_) {
    throw InputError(
        "{} cannot be resumed with its {} results: now {}; choose another folder, or give "
        "--allow-mixed to record both",
        folder().string(), resumed_results_, difference);
  }
  origin_ = std::move(joined);
}

void OpenRun::save_description() {
  origin_.record_in(description_);
  save_run_description(folder(), description_);
}

double OpenRun::seconds_to_spare() const {
  if (!description_.budget) {
    return INFINITY;
  }
  const double seconds = 60 * *description_.budget;
  const double concluding =
      std::min(seconds_to_conclude_a_case * static_cast<double>(tasks_.size()),
               largest_concluding_share * seconds);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began_;
  return seconds - concluding - spent.count();
}

std::optional<Task> OpenRun::next() {
  const double draining = draining_share * 60 * description_.budget.value_or(0);
  while (next_ < tasks_.size() && seconds_to_spare() > draining) {
    const size_t number = order_.empty() ? next_ : order_[next_];
    ++next_;
    if (offsets_[number] == no_result) {
      return tasks_.at(number);
    }
  }
  return std::nullopt;
}

void OpenRun::add(size_t task_number, const std::string& line) {
  offsets_.at(task_number) = folder_.append(line);
  ++progress_.done;
  progress_.failures += is_failure_line(line) ? 1 : 0;
}

void OpenRun::describe_device(const std::string& text) {
  if (std::ranges::count(origin_.descriptions, text) == 0) {
    add_origin({.descriptions = {text}, .labels = origin_.labels});
    save_description();
  }
}

void OpenRun::add_close_errors(const std::vector<std::string>& errors) {
  for (const std::string& error : errors) {
    std::vector<std::string>& known = description_.close_errors;
    if (known.size() < most_close_errors && std::ranges::count(known, error) == 0) {
      known.push_back(error);
      save_description();
    }
  }
}

void OpenRun::add_interruption(Interruption interruption) {
  description_.interruptions.push_back(std::move(interruption));
  save_description();
}

void OpenRun::leave_unanswered() {
  for (size_t number = 0; number < tasks_.size(); ++number) {
    if (offsets_[number] == no_result) {
      Result result(label_of(target_, case_of_task(target_, tasks_.at(number).text)));
      result.decide({Verdict::skipped, Reason::out_of_time});
      add(number, result_line(result));
    }
  }
}

SweepOutcome OpenRun::finish() {
  if (description_.budget) {
    leave_unanswered();
  }
  if (const auto missing = std::ranges::count(offsets_, no_result); missing > 0) {
    throw Error("{} cases of {} have no result", missing, folder().string());
  }
  folder_.arrange(offsets_);
  const StoredRun run(folder(), summarise(folder(), description_, std::move(rules_)));
  return {folder(), conclude_run(run, expected_),
          resumed_results_ == progress_.total && folder_.held_a_run()};
}

SweepOutcome sweep(const Target& target, const SweepOptions& options) {
  OpenRun run(target, options);
  SweepOptions local = options;
  local.jobs = std::min<size_t>(options.jobs.value_or(available_cores()),
                                run.progress().total - run.progress().done);
  local.on_device = [&](const std::string& description) { run.describe_device(description); };
  local.on_interruption = [&](const std::string& id, const std::string& message) {
    run.add_interruption({id, message});
  };
  try {
    run_here(target, local, run);
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    if (run.progress().done == 0) {
      throw;
    }
    throw Error("{}\n{} of {} results are kept; the same command with --resume --out {} finishes",
                error.what(), run.progress().done, run.progress().total, run.folder().string());
  }
  return run.finish();
}

}  // namespace opsweep
