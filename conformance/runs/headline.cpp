#include "conformance/runs/headline.h"

#include <algorithm>

#include <fmt/format.h>

#include "conformance/runs/review.h"

namespace opsweep {
namespace {

using Parts = std::vector<std::string>;

/// From this share of the cases up, what went untested is part of the result.
constexpr double large_share = 0.1;

void add_standings(const Review& review, Parts& parts) {
  const auto add = [&](Standing standing, std::string_view thing, std::string_view rest = "") {
    if (const int64_t count = review.count(standing); count > 0) {
      parts.push_back(fmt::format("{} {}{}{}", count, thing, count == 1 ? "" : "s", rest));
    }
  };
  add(Standing::fresh, review.baseline ? "new failure" : "failure");
  add(Standing::worsened, "worsened failure");
  add(Standing::waiver_expired, "failure", " whose waiver has expired");
  add(Standing::waiver_exceeded, "failure", " whose waiver is exceeded");
  add(Standing::changed, "failing changed case");
  add(Standing::newly_skipped, "newly skipped case");
  add(Standing::required, "skipped case", " under --require all");
  add(Standing::new_fallback, "new fallback");
  add(Standing::cycle_regression, "slower case");
  add(Standing::known, "known failure");
  add(Standing::waived, "waived failure");
}

void add_large_shares(const Review& review, Parts& parts) {
  const auto add = [&](int64_t count, int64_t all, std::string_view what) {
    if (count > 0 && static_cast<double>(count) / static_cast<double>(all) >= large_share) {
      parts.push_back(fmt::format("{} of {} {}", count, all, what));
    }
  };
  const Tally& tally = review.tally();
  add(tally.skipped_by_device, tally.cases, "cases skipped by the device");
  add(tally.beyond_limits, tally.cases, "cases beyond the documented limits");
  add(tally.weak, tally.cases, "cases too weak to tell");
  if (review.baseline) {
    const auto is_gone = [](const Change& change) {
      const bool is_left = change.after && change.after->is_left();
      return change.kind == Change::vanished && !change.is_newly_skipped() && !is_left;
    };
    add(std::ranges::count_if(review.baseline->changes, is_gone), review.baseline->cases.value(),
        "cases of the baseline vanished");
  }
}

void add_circumstances(const Review& review, Parts& parts) {
  if (const int64_t flaky = review.tally().flaky; flaky > 0) {
    parts.push_back(fmt::format("{} flaky in {} runs each", flaky, review.run.summary.repeat));
  }
  if (const Summary& summary = review.run.summary; !summary.tolerance_in_force().empty()) {
    parts.push_back(fmt::format("{} of {} cases needed the target's tolerance", summary.tolerated,
                                review.tally().cases));
  }
  if (const std::optional<LeftCounts>& left = review.run.summary.left) {
    parts.push_back(fmt::format("{} of {} cases left when the budget ran out", left->cases,
                                review.tally().cases));
  }
  if (const int64_t drops = review.cases_run_again(); drops > 0) {
    parts.push_back(fmt::format("{} case{} run again after the link to the device dropped", drops,
                                drops == 1 ? "" : "s"));
  }
  if (const int64_t withheld = review.tally().withheld; withheld > 0) {
    parts.push_back(fmt::format(
        "{} withheld (to get them, add what their messages name to the device's takes or to --ops)",
        withheld));
  }
  if (review.baseline && !review.baseline->differences.empty()) {
    Parts subjects;
    for (const RunDifference& difference : review.baseline->differences) {
      subjects.push_back(difference.subject);
    }
    parts.push_back(fmt::format("the baseline has another {}", fmt::join(subjects, " and ")));
  }
  if (const auto& model = review.run.summary.model_notes; model && !model->untested.empty()) {
    const size_t nodes = model->untested.size();
    parts.push_back(fmt::format("{} node{} of the model not tested", nodes, nodes == 1 ? "" : "s"));
  }
  if (const auto& model = review.run.summary.model; model && !model->weak_layers.empty()) {
    const size_t layers = model->weak_layers.size();
    parts.push_back(
        fmt::format("no evidence on {} layer{} of the model", layers, layers == 1 ? "" : "s"));
  }
  if (review.run.summary.mixed) {
    parts.emplace_back("results of mixed devices or labels");
  }
  if (!review.run.summary.close_errors.empty()) {
    parts.emplace_back("the device did not close cleanly");
  }
}

}  // namespace

std::string headline_of(const Review& review) {
  Parts parts;
  for (const RunFailure& failure : review.run_failures()) {
    parts.push_back(failure.message);
  }
  if (const Tally& tally = review.tally(); tally.judged_on_placement > 0) {
    parts.push_back(
        tally.judged_on_placement == tally.compared
            ? "judged on placement alone (no value was compared)"
            : fmt::format("{} cases judged on placement alone", tally.judged_on_placement));
  }
  add_standings(review, parts);
  add_large_shares(review, parts);
  add_circumstances(review, parts);
  const std::string status = review.failed() ? "failed" : "passed";
  return parts.empty() ? status : fmt::format("{}: {}", status, fmt::join(parts, ", "));
}

}  // namespace opsweep
