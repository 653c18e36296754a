#include "conformance/runs/changes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include <nlohmann/json.hpp>

#include "conformance/runs/result_format.h"
#include "conformance/runs/stored_run.h"
#include "core/enum_names.h"
#include "core/error.h"
#include "core/files.h"
#include "core/streamed_file.h"

namespace opsweep {
namespace {

// What "much worse" is. A device's own noise stays well below these.
constexpr double worse_size_factor = 8;
constexpr double worse_share_factor = 10;
/// A share that was already large cannot grow tenfold, so doubling counts if it gains this much.
constexpr double worse_share_gain = 0.1;

bool has_worsened(const CaseState& before, const CaseState& after, bool same_data) {
  if (!before.error || !after.error) {
    return false;
  }
  const auto [old_size, old_share] = *before.error;
  const auto [size, share] = *after.error;
  const bool has_spread = share > worse_share_factor * old_share;
  // Other data alone can double the share in a small output.
  const bool has_doubled =
      same_data && share >= 2 * old_share && share - old_share >= worse_share_gain;
  return size > worse_size_factor * old_size || has_spread || has_doubled;
}

bool is_slower(const CaseState& before, const CaseState& after, double threshold) {
  const bool ran_alike = before.verdict == after.verdict || before.is_weak() || after.is_weak();
  return ran_alike && before.cycles && after.cycles &&
         100 * static_cast<double>(*after.cycles) >
             (100 + threshold) * static_cast<double>(*before.cycles);
}

bool is_new_failure(const CaseState& before, const CaseState& after) {
  return after.failed() && (!before.failed() || before.reason != after.reason);
}

bool is_new_skip(const CaseState& before, const CaseState& after) {
  return after.is_unanswered() && !before.is_unanswered();
}

/// For a case that both runs have. Other data may bring out a failure or hide one, so those are
/// only `changed`. They do not explain a skip, a fallback or more cycles.
std::optional<Change::Kind> classify(const CaseState& before, const CaseState& after,
                                     bool same_data, double cycle_threshold) {
  const auto unless_changed = [&](std::optional<Change::Kind> kind) {
    return same_data ? kind : Change::changed;
  };
  if (is_new_failure(before, after)) {
    return unless_changed(Change::new_failure);
  }
  if (after.failed()) {
    return has_worsened(before, after, same_data) ? Change::worsened : unless_changed({});
  }
  // A case that is no longer run is not fixed. A weak one is, since it did notice that fault.
  if (is_new_skip(before, after)) {
    return Change::vanished;
  }
  if (before.failed()) {
    return unless_changed(Change::fix);
  }
  if (after.verdict == Verdict::fallback && before.verdict == Verdict::pass) {
    return Change::new_fallback;
  }
  if (after.verdict == Verdict::unsupported &&
      (before.verdict == Verdict::pass || before.verdict == Verdict::fallback)) {
    return Change::vanished;
  }
  return is_slower(before, after, cycle_threshold) ? Change::cycle_regression : unless_changed({});
}

/// By id, what the run's own baseline knew of the cases that its budget left.
std::map<std::string, CaseState> states_before_left(const StoredRun& run) {
  std::map<std::string, CaseState> states;
  if (run.summary.left && run.summary.baseline) {
    for (const Change& change : load_changes(run.folder)) {
      if (change.before && change.after && change.after->is_left()) {
        states.emplace(change.id, *change.before);
      }
    }
  }
  return states;
}

std::optional<CaseState> read_state(const Json& fields) {
  return fields.is_null() ? std::nullopt : std::optional(read_case_state(fields));
}

}  // namespace

bool Change::fails_anew() const {
  return after && (before ? is_new_failure(*before, *after) : after->failed());
}

bool Change::is_newly_skipped() const {
  return before && after && is_new_skip(*before, *after) && !after->is_left();
}

Changes changes_between(const StoredRun& before, const StoredRun& after, double cycle_threshold) {
  if (!cycles_are_comparable(before.summary, after.summary)) {
    cycle_threshold = INFINITY;
  }
  Changes changes;
  ResultIndex earlier(before.folder);
  const std::map<std::string, CaseState> carried = states_before_left(before);
  after.for_each_result([&](const Result& result) {
    const auto entry = earlier.find(result.id);
    const bool was_run = entry && !entry->result.is_left();
    if (was_run || carried.contains(result.id)) {
      const CaseState& state = was_run ? entry->result : carried.at(result.id);
      const bool same_data = !was_run || result.is_left() || entry->result.digest == result.digest;
      if (const auto kind = classify(state, result, same_data, cycle_threshold)) {
        changes.push_back({*kind, result.id, state, result});
      }
    } else if (!entry || !result.is_left()) {
      const Change::Kind kind = result.failed() ? Change::new_failure : Change::added;
      changes.push_back({kind, result.id, std::nullopt, result});
    }
  });
  // What one shard lacks, another may have.
  if (after.summary.shard.count == 1 || after.summary.shard == before.summary.shard) {
    ResultIndex later(after.folder);
    before.for_each_result([&](const Result& result) {
      if (!later.find(result.id)) {
        changes.push_back({Change::vanished, result.id, result});
      }
    });
  }
  std::ranges::stable_sort(changes, {}, &Change::kind);
  return changes;
}

Json describe_change(const Change& change) {
  return {{"kind", Change::list_names.at(change.kind)},
          {"id", change.id},
          {"before", change.before ? describe(*change.before) : Json()},
          {"after", change.after ? describe(*change.after) : Json()}};
}

ChangeCounts count_changes(const Changes& changes) {
  ChangeCounts counts;
  for (const char* name : Change::list_names) {
    counts.emplace_back(name, 0);
  }
  for (const Change& change : changes) {
    ++counts[change.kind].second;
  }
  return counts;
}

void save_changes(const std::filesystem::path& folder, const Changes& changes) {
  stream_file(folder / "changes.jsonl", [&](std::ostream& file) {
    for (const Change& change : changes) {
      file << to_text(describe_change(change)) << '\n';
    }
  });
}

Changes load_changes(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "changes.jsonl";
  std::istringstream lines(read_file(path));
  Changes changes;
  for (std::string line; std::getline(lines, line);) {
    try {
      const Json entry = parse_shallow(line);
      const auto kind =
          enumerator_named<Change::Kind>(Change::list_names, entry.at("kind").get<std::string>());
      changes.push_back({kind.value_or(Change::added), entry.at("id"),
                         read_state(entry.at("before")), read_state(entry.at("after"))});
    } catch (const std::exception& error) {
      throw InputError("{}:{}: {}", path.string(), changes.size() + 1, error.what());
    }
  }
  return changes;
}

}  // namespace opsweep
