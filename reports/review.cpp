#include "reports/review.h"

#include <algorithm>

#include "conformance/run/summary.h"
#include "reports/table.h"

namespace opsweep {

Review::Review(StoredRun stored, Waivers known, std::optional<Changes> since_baseline)
    : run(std::move(stored)), waivers(std::move(known)), changes(std::move(since_baseline)) {
  for (size_t i = 0; changes && i < changes->size(); ++i) {
    if (const Change& change = (*changes)[i]; change.is_regression() || change.fails_anew()) {
      news_[change.id] = i;
    }
  }
  run.for_each_failure(
      [&](const Json& failure) { ++failures_.at(static_cast<size_t>(standing_of(failure))); });
}

Review Review::of(const StoredRun& run) {
  return {
      run, waivers_of_summary(run.summary),
      run.summary.contains("baseline") ? std::optional(load_changes(run.folder)) : std::nullopt};
}

Standing Review::standing_of(const Json& failure) const {
  if (waiver_for(waivers, failure) != nullptr) {
    return Standing::waived;
  }
  const Change* news = news_of(failure["id"]);
  if (news == nullptr) {
    return changes ? Standing::known : Standing::fresh;
  }
  return news->kind == Change::changed ? Standing::changed : Standing::fresh;
}

std::string_view Review::name_of(Standing standing) const {
  const std::array names{changes ? "new" : "failing", "changed", "known", "waived"};
  return names.at(static_cast<size_t>(standing));
}

const Change* Review::news_of(const std::string& id) const {
  const auto found = news_.find(id);
  return found == news_.end() ? nullptr : &changes.value()[found->second];
}

int64_t Review::other_regressions() const {
  return std::ranges::count_if(
      news_, [&](const auto& entry) { return !changes.value()[entry.second].fails_anew(); });
}

bool Review::failed() const {
  return failures(Standing::fresh) + failures(Standing::changed) + other_regressions() > 0 ||
         compared_nothing(run.summary);
}

std::string Review::replay_command(const std::string& id) const {
  const std::string folder = run.folder.string();
  return "opsweep replay " +
         std::string(folder.starts_with('-') || id.starts_with('-') ? "-- " : "") +
         shell_word(folder) + " " + shell_word(id);
}

}  // namespace opsweep
