#include "conformance/run/merge.h"

#include <map>

#include "conformance/run/run_description.h"
#include "conformance/run/run_folder.h"
#include "conformance/run/stored_run.h"
#include "conformance/run/summary.h"
#include "core/digest.h"
#include "core/files.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

/// The folders in the order of their shards. `whole` gets the earliest start, and each label with
/// all the values that it has.
std::vector<fs::path> match_shards(const std::vector<fs::path>& folders, Json& whole) {
  std::map<uint64_t, fs::path> by_number;
  std::map<std::string, std::set<std::string>> labels;
  for (const fs::path& folder : folders) {
    const Json summary = StoredRun(folder).summary;
    if (const std::string difference = difference_between(summary, whole); !difference.empty()) {
      throw InputError("{} does not match {}: {}", folder.string(), folders[0].string(),
                       difference);
    }
    const auto [entry, is_new] = by_number.emplace(summary["shard"]["number"], folder);
    if (!is_new) {
      throw InputError("{} and {} are both shard {}/{}", entry->second.string(), folder.string(),
                       entry->first, whole["shard"]["count"].dump());
    }
    whole["started"] = std::min(text_of(whole["started"]), text_of(summary["started"]));
    for (const auto& [name, label] : summary["labels"].items()) {
      labels[name].insert(text_of(label));
    }
  }
  for (const auto& [name, values] : labels) {
    whole["labels"][name] = fmt::format("{}", fmt::join(values, ", "));
  }
  const auto count =
      static_cast<uint64_t>(Shard::parse("1/" + whole["shard"]["count"].dump()).count);
  std::vector<fs::path> ordered;
  std::vector<std::string> missing;
  for (uint64_t number = 1; number <= count; ++number) {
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

/// Deals the lines back into the plan's order, and checks that they are the plan's cases.
void interleave(const std::vector<fs::path>& shards, const Json& plan,
                const std::function<void(const std::string& line)>& take) {
  std::vector<std::ifstream> files;
  for (const fs::path& shard : shards) {
    files.emplace_back(shard / "results.jsonl", std::ios::binary);
  }
  uint64_t digest = 0;
  std::string line;
  for (uint64_t position = 0; position < plan["cases"]; ++position) {
    const size_t shard = position % shards.size();
    const auto result = std::getline(files[shard], line) ? parse_result(line) : std::nullopt;
    if (!result) {
      throw InputError("{}:{}: a result is missing or damaged; finish that shard with --resume",
                       (shards[shard] / "results.jsonl").string(), position / shards.size() + 1);
    }
    digest = hash_of(text_of((*result)["id"]), digest);
    take(line);
  }
  if (plan["digest"] != to_digest(digest)) {
    throw InputError("the shards' results are not those of the cases that they planned");
  }
}

}  // namespace

void merge_shards(const std::vector<fs::path>& folders, const fs::path& out) {
  Json whole = StoredRun(folders.at(0)).summary;
  const std::vector<fs::path> shards = match_shards(folders, whole);
  interleave(shards, whole["plan"], [](const std::string&) {});
  RunFolder folder(out, false);
  interleave(shards, whole["plan"], [&](const std::string& line) { folder.append(line); });
  for (const fs::path& shard : shards) {
    if (fs::is_directory(shard / "failures")) {
      fs::copy(shard / "failures", out / "failures",
               fs::copy_options::recursive | fs::copy_options::overwrite_existing |
                   fs::copy_options::skip_symlinks);
    }
  }
  Json rules = std::move(whole["rules"]["list"]);
  for (const char* outcome : {"failed", "counts", "comparisons", "operators", "rules", "waivers",
                              "baseline", "headline", "causes"}) {
    whole.erase(outcome);
  }
  whole["shard"] = {{"number", 1}, {"count", 1}};
  write_file(out / "run.json", to_text(whole, 1) + "\n");
  StoredRun run(out, whole);
  summarise(run, std::move(rules));
  run.save();
}

}  // namespace opsweep
