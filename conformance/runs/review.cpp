#include "conformance/runs/review.h"

#include <algorithm>

#include <fmt/ranges.h>

namespace opsweep {

Standing standing_alone(const CaseState& state, const Requirements& required) {
  if (state.failed()) {
    return Standing::fresh;
  }
  const bool is_missed = state.is_skipped_by_device() || state.is_left();
  return required.all && is_missed ? Standing::required : Standing::clear;
}

void Tally::add(const Result& result) {
  ++cases;
  compared += result.comparison ? 1 : 0;
  judged_on_placement += result.comparison == Comparison::placement ? 1 : 0;
  skipped_by_device += result.is_skipped_by_device() ? 1 : 0;
  withheld += result.is_withheld() ? 1 : 0;
  flaky += result.reason == Reason::flaky ? 1 : 0;
  weak += result.is_weak() ? 1 : 0;
  beyond_limits += result.reason == Reason::beyond_limits && !result.failed() ? 1 : 0;
  everyday += result.everyday ? 1 : 0;
  everyday_compared += result.everyday && result.comparison ? 1 : 0;
  int64_t& of_operator = evidence[result.op];
  if (result.comparison) {
    ++of_operator;
  } else if (result.tolerated && result.is_weak()) {
    --of_operator;
  }
}

Review::Review(StoredRun stored, Waivers known, std::optional<Baseline> earlier)
    : run(std::move(stored)),
      waivers(used_in(run, std::move(known))),
      baseline(std::move(earlier)) {
  if (baseline) {
    for (size_t i = 0; i < baseline->changes.size(); ++i) {
      change_indices_[baseline->changes[i].id] = i;
    }
  }
  for (const Interruption& interruption : run.summary.interruptions) {
    stranded_.insert(interruption.case_id);
  }
  run.for_each_result([&](const Result& result) {
    if (!result.is_left()) {
      stranded_.erase(result.id);
    }
    undrawn_ += result.undrawn ? 1 : 0;
    tally_.add(result);
    ++counts_[standing_of(result)];
  });
}

Review Review::of(const StoredRun& run) {
  return {run, waivers_of(run.summary), Baseline::of(run)};
}

int64_t Review::failing_cases() const {
  int64_t failing = 0;
  for (const auto& [standing, cases] : counts_) {
    failing += fails_run(standing) ? cases : 0;
  }
  return failing;
}

std::vector<RunFailure> Review::run_failures() const {
  std::vector<RunFailure> failures;
  std::vector<std::string> blinded;
  for (const auto& [op, evidence] : tally_.evidence) {
    if (evidence < 0) {
      blinded.push_back(op);
    }
  }
  if (compared_nothing()) {
    failures.push_back({"compared something", "the run compared nothing"});
  } else if (!blinded.empty()) {
    failures.push_back(
        {"the tolerance leaves evidence",
         fmt::format("the tolerance is too wide to tell on {}", fmt::join(blinded, " and "))});
  }
  if (!stranded_.empty()) {
    failures.push_back({"the device came back",
                        fmt::format("the device was lost at {} and the budget ran out before a "
                                    "second run",
                                    *stranded_.begin())});
  }
  if (undrawn_ > 0) {
    failures.push_back({"the bench drew every case",
                        fmt::format("the bench left {} of its cases undrawn", undrawn_)});
  }
  return failures;
}

int64_t Review::cases_run_again() const {
  return std::ranges::count_if(run.summary.interruptions, [&](const Interruption& interruption) {
    return !stranded_.contains(interruption.case_id);
  });
}

bool Review::compared_nothing() const {
  // Cases that were chosen for having failed have shown that they can, however weak they are.
  const bool reruns_failures = !run.summary.source.failed_in.empty();
  return tally_.compared == 0 && (tally_.weak == 0 || !reruns_failures);
}

Standing Review::standing_of(const Result& result) const {
  if (result.failed()) {
    return standing_of_failure(result);
  }
  if (const Change* change = change_of(result.id)) {
    if (change->is_newly_skipped()) {
      return Standing::newly_skipped;
    }
    if (change->kind == Change::new_fallback) {
      return Standing::new_fallback;
    }
    if (change->kind == Change::cycle_regression) {
      return Standing::cycle_regression;
    }
  }
  return standing_alone(result, run.summary.required);
}

Standing Review::standing_of_failure(const Result& failure) const {
  const Change* change = change_of(failure.id);
  if (change != nullptr && change->kind == Change::worsened) {
    // Only a waiver that says how large the error may be has foreseen this.
    const auto foresees = [&](const Waiver& one) { return one.max_error && one.excuses(failure); };
    return std::ranges::any_of(waivers, foresees) ? Standing::waived : Standing::worsened;
  }
  // A waiver has the last word on its failures: the baseline has them only because it let them by.
  if (const Waiver* waiver = waiver_of(failure)) {
    if (waiver->excuses(failure)) {
      return Standing::waived;
    }
    return waiver->expired ? Standing::waiver_expired : Standing::waiver_exceeded;
  }
  if (change != nullptr && change->fails_anew()) {
    return change->kind == Change::changed ? Standing::changed : Standing::fresh;
  }
  return baseline ? Standing::known : Standing::fresh;
}

int64_t Review::count(Standing standing) const {
  return counts_.contains(standing) ? counts_.at(standing) : 0;
}

std::string_view Review::name_of(Standing standing) const {
  const std::array names{baseline ? "new" : "failing",
                         "worsened",
                         "waiver_expired",
                         "waiver_exceeded",
                         "changed",
                         "newly_skipped",
                         "required",
                         "new_fallback",
                         "cycle_regression",
                         "known",
                         "waived",
                         "clear"};
  return names.at(static_cast<size_t>(standing));
}

const Change* Review::change_of(const std::string& id) const {
  const auto found = change_indices_.find(id);
  return baseline && found != change_indices_.end() ? &baseline->changes[found->second] : nullptr;
}

const Waiver* Review::waiver_of(const Result& failure) const {
  auto found = std::ranges::find_if(waivers, [&](auto& one) { return one.excuses(failure); });
  if (found == waivers.end()) {
    found = std::ranges::find_if(waivers, [&](auto& one) { return one.fits(failure); });
  }
  return found == waivers.end() ? nullptr : &*found;
}

}  // namespace opsweep
