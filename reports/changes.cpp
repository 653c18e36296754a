#include "reports/changes.h"

#include <algorithm>
#include <sstream>

#include "conformance/run/stored_run.h"
#include "core/error.h"
#include "core/files.h"
#include "core/streamed_file.h"

namespace opsweep {
namespace {

Change::State state_of(const Json& result) {
  if (result.is_null()) {
    return {};
  }
  const Json& cycles = result.at("cycles");
  return {result.at("verdict"), text_of(result.at("reason")),
          cycles.is_null() ? std::nullopt : std::optional(cycles.get<uint64_t>())};
}

Json describe_state(const Change::State& state) {
  return state.verdict.empty() ? Json()
                               : Json{{"verdict", state.verdict},
                                      {"reason", text_or_null(state.reason)},
                                      {"cycles", state.cycles ? Json(*state.cycles) : Json()}};
}

/// For a case that both runs have, with the same bytes.
std::optional<Change::Kind> classify(const Change& change, double cycle_threshold) {
  const auto& [kind, id, before, after] = change;
  if (after.verdict == "fail") {
    return change.fails_anew() ? std::optional(Change::new_failure) : std::nullopt;
  }
  // A case that is no longer run is not fixed.
  if (after.verdict == "skipped" && after.reason != "placement_only" &&
      after.reason != before.reason) {
    return Change::vanished;
  }
  if (before.verdict == "fail") {
    return Change::fix;
  }
  if (after.verdict == "fallback" && before.verdict == "pass") {
    return Change::new_fallback;
  }
  if (after.verdict == "unsupported" && before.verdict != "unsupported" &&
      before.verdict != "skipped") {
    return Change::vanished;
  }
  if (before.cycles && after.cycles && before.verdict == after.verdict &&
      100 * static_cast<double>(*after.cycles) >
          (100 + cycle_threshold) * static_cast<double>(*before.cycles)) {
    return Change::cycle_regression;
  }
  return std::nullopt;
}

}  // namespace

std::string Change::State::text() const {
  return (verdict.empty() ? "absent" : verdict) + (reason.empty() ? "" : ": " + reason) +
         (cycles && verdict != "fail" ? fmt::format(", {} cycles", *cycles) : "");
}

bool Change::fails_anew() const {
  return after.verdict == "fail" && (before.verdict != "fail" || before.reason != after.reason);
}

Changes changes_between(const StoredRun& before, const StoredRun& after, double cycle_threshold) {
  Changes changes;
  ResultIndex earlier(before.folder);
  after.for_each_result([&](const Json& result) {
    const auto old = earlier.find(result["id"]);
    Change change{Change::changed, result["id"], state_of(old ? old->result : Json()),
                  state_of(result)};
    std::optional<Change::Kind> kind = Change::changed;
    if (!old) {
      kind = change.fails_anew() ? Change::new_failure : Change::added;
    } else if (old->result["digest"] == result["digest"]) {
      kind = classify(change, cycle_threshold);
    }
    if (kind) {
      change.kind = *kind;
      changes.push_back(std::move(change));
    }
  });
  // What one shard lacks, another may have.
  if (after.summary["shard"]["count"] == 1 || after.summary["shard"] == before.summary["shard"]) {
    ResultIndex later(after.folder);
    before.for_each_result([&](const Json& result) {
      if (!later.find(result["id"])) {
        changes.push_back({Change::vanished, result["id"], state_of(result)});
      }
    });
  }
  std::ranges::stable_sort(changes, {}, &Change::kind);
  return changes;
}

Json describe_change(const Change& change) {
  return {{"kind", Change::list_names.at(change.kind)},
          {"id", change.id},
          {"before", describe_state(change.before)},
          {"after", describe_state(change.after)}};
}

Json count_changes(const Changes& changes) {
  Json counts;
  for (size_t kind = 0; kind < Change::list_names.size(); ++kind) {
    counts[Change::list_names.at(kind)] =
        std::ranges::count(changes, static_cast<Change::Kind>(kind), &Change::kind);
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
      const Json entry = Json::parse(line);
      const auto& names = Change::list_names;
      const size_t kind =
          std::ranges::find(names, entry.at("kind").get<std::string>()) - names.begin();
      changes.push_back({static_cast<Change::Kind>(std::min<size_t>(kind, Change::added)),
                         entry.at("id"), state_of(entry.at("before")),
                         state_of(entry.at("after"))});
    } catch (const Json::exception& error) {
      throw InputError("{}:{}: {}", path.string(), changes.size() + 1, error.what());
    }
  }
  return changes;
}

}  // namespace opsweep
