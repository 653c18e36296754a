#include "conformance/runs/merge.h"

#include <algorithm>
#include <map>
#include <set>

#include "conformance/runs/conclusion.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/run_folder.h"
#include "conformance/runs/stored_run.h"
#include "conformance/runs/trial/worker_history.h"
#include "core/digest.h"
#include "core/files.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

/// The folders in the order of their shards. `whole` gets the earliest start.
std::vector<fs::path> match_shards(const std::vector<fs::path>& folders, RunDescription& whole) {
  std::map<int64_t, fs::path> by_number;
  for (const fs::path& folder : folders) {
    const Summary summary = StoredRun(folder).summary;
    if (const std::string difference = difference_between(summary, whole); !difference.empty()) {
      throw InputError("{} does not match {}: {}", folder.string(), folders[0].string(),
                       difference);
    }
    const auto [entry, is_new] = by_number.emplace(summary.shard.number, folder);
    if (!is_new) {
      throw InputError("{} and {} are both shard {}/{}", entry->second.string(), folder.string(),
                       entry->first, whole.shard.count);
    }
    whole.started = std::min(whole.started, summary.started);
  }
  const int64_t count = Shard::parse(fmt::format("1/{}", whole.shard.count)).count;
  std::vector<fs::path> ordered;
  std::vector<std::string> missing;
  for (int64_t number = 1; number <= count; ++number) {
    if (by_number.contains(number)) {
      ordered.push_back(by_number[number]);
    } else {
      missing.push_back(fmt::format("{}/{}", number, count));
    }
  }
  if (!missing.empty()) {
    throw InputError("missing shards: {}", fmt::join(missing, ", "));
  }
  return ordered;
}

/// Gives `whole` what every shard says of its device.
void join_origins(const std::vector<fs::path>& shards, RunDescription& whole, bool allow_mixed) {
  std::optional<Origin> joined;
  std::set<std::string> close_errors;
  whole.interruptions.clear();
  for (const fs::path& folder : shards) {
    const StoredRun shard(folder);
    close_errors.insert(shard.summary.close_errors.begin(), shard.summary.close_errors.end());
    std::ranges::copy(shard.summary.interruptions, std::back_inserter(whole.interruptions));
    Origin origin = Origin::of(shard.summary);
    if (!joined) {
      joined = origin;
    } else if (shard.cases() > 0) {  // An empty one never opened its device.
      if (const std::string difference = joined->add(origin); !difference.empty() && !allow_mixed) {
        throw InputError("{} does not match {}: {}; --allow-mixed joins them and records both",
                         folder.string(), shards[0].string(), difference);
      }
    }
  }
  joined.value().record_in(whole);
  whole.close_errors.assign(close_errors.begin(), close_errors.end());
}

/// Deals the lines back into the plan's order, and checks that they are the plan's cases.
void interleave(const std::vector<fs::path>& shards, const PlanSize& plan,
                const std::function<void(const std::string& line)>& take) {
  std::vector<std::ifstream> files;
  for (const fs::path& shard : shards) {
    files.emplace_back(shard / "results.jsonl", std::ios::binary);
  }
  uint64_t digest = 0;
  std::string line;
  for (uint64_t position = 0; position < plan.cases; ++position) {
    const size_t shard = position % shards.size();
    const auto result = std::getline(files[shard], line) ? parse_result(line) : std::nullopt;
    if (!result) {
      throw InputError("{}:{}: a result is missing or damaged; finish that shard with --resume",
                       (shards[shard] / "results.jsonl").string(), position / shards.size() + 1);
    }
    digest = hash_of(result->id, digest);
    take(line);
  }
  if (plan.digest != to_digest(digest)) {
    throw InputError("the shards' results are not those of the cases that they planned");
  }
}

}  // namespace

bool merge_shards(const std::vector<fs::path>& folders, const fs::path& out, Expectations expected,
                  bool allow_mixed) {
  const Summary first = StoredRun(folders.at(0)).summary;
  RunDescription whole = first;
  const std::vector<fs::path> shards = match_shards(folders, whole);
  join_origins(shards, whole, allow_mixed);
  for (const fs::path& shard : shards) {
    expected.inherit_from(StoredRun(shard));
  }
  expected.check_baseline(whole.target, shards);
  interleave(shards, whole.plan, [](const std::string&) {});
  RunFolder folder(out, false);
  interleave(shards, whole.plan, [&](const std::string& line) { folder.append(line); });
  for (const fs::path& shard : shards) {
    copy_worker_histories(shard, out);
    if (fs::is_directory(shard / "failures")) {
      fs::copy(shard / "failures", out / "failures",
               fs::copy_options::recursive | fs::copy_options::overwrite_existing |
                   fs::copy_options::skip_symlinks);
    }
  }
  whole.shard = {};
  save_run_description(out, whole);
  return conclude_run({out, summarise(out, whole, first.rules.list)}, expected);
}

}  // namespace opsweep
