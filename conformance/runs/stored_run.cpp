#include "conformance/runs/stored_run.h"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "conformance/runs/result_format.h"
#include "conformance/runs/run_format.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/files.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

std::ifstream open_results(const fs::path& folder) {
  std::ifstream file(folder / "results.jsonl", std::ios::binary);
  if (!file) {
    throw InputError("{} holds no run: results.jsonl cannot be read", folder.string());
  }
  return file;
}

void visit_results(const fs::path& folder, bool failures_only,
                   const std::function<void(const Result&)>& visit) {
  std::ifstream file = open_results(folder);
  int64_t number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (failures_only && line.find("\"fail\"") == std::string::npos) {
      continue;
    }
    const std::optional<Result> result = parse_result(line);
    if (!result) {
      throw InputError("{}:{}: this is not a whole result; --resume runs its case again",
                       (folder / "results.jsonl").string(), number);
    }
    if (!failures_only || result->failed()) {
      visit(*result);
    }
  }
}

/// A file that was cut at the end of a line still parses, and may have lost every failure.
void check_lines(const StoredRun& run) {
  std::ifstream file = open_results(run.folder);
  std::vector<uint64_t> hashes;
  for (std::string line; std::getline(file, line);) {
    hashes.push_back(hash_of(line));
  }
  const int64_t lines = std::ssize(hashes);
  std::ranges::sort(hashes);
  const int64_t distinct = lines - std::ssize(std::ranges::unique(hashes));
  const std::string path = (run.folder / "results.jsonl").string();
  if (distinct < run.cases()) {
    throw InputError("{} has only {} of the run's {} results; --resume runs the missing cases",
                     path, distinct, run.cases());
  }
  if (lines > run.cases()) {
    throw InputError("{} has {} lines for the run's {} results; --resume drops the others", path,
                     lines, run.cases());
  }
}

}  // namespace

Summary read_summary(const fs::path& folder) {
  const fs::path path = folder / "summary.json";
  if (!fs::exists(path)) {
    throw InputError("{} {}", folder.string(),
                     fs::exists(folder / "run.json")
                         ? "holds an unfinished run; finish it with --resume"
                         : "holds no run: it has no summary.json");
  }
  return parse_summary(read_file(path), path.string());
}

RunDescription read_run_description(const fs::path& folder) {
  const fs::path path = folder / "run.json";
  if (!fs::exists(path)) {
    return read_summary(folder);
  }
  return parse_run_description(read_file(path), path.string());
}

void save_run_description(const fs::path& folder, const RunDescription& description) {
  write_file(folder / "run.json", to_text(describe(description), 1) + "\n");
}

StoredRun::StoredRun(const fs::path& path) : StoredRun(path, read_summary(path)) {
  check_lines(*this);
}

StoredRun::StoredRun(fs::path path, Summary unsaved_summary)
    : folder(std::move(path)), summary(std::move(unsaved_summary)) {}

void StoredRun::for_each_result(const std::function<void(const Result&)>& visit) const {
  visit_results(folder, false, visit);
}

void StoredRun::for_each_failure(const std::function<void(const Result&)>& visit) const {
  visit_results(folder, true, visit);
}

void StoredRun::save() const {
  write_file(folder / "summary.json", to_text(describe(summary), 1) + "\n");
}

ResultIndex::ResultIndex(const fs::path& folder) : file_(open_results(folder)) {
  int64_t offset = 0;
  for (std::string line; std::getline(file_, line); offset += std::ssize(line) + 1) {
    if (const std::optional<Result> result = parse_result(line)) {
      offsets_.emplace_back(hash_of(result->id), offset);
    }
  }
  std::ranges::sort(offsets_);
}

std::optional<ResultIndex::Entry> ResultIndex::find(const std::string& id) {
  const auto lines =
      std::ranges::equal_range(offsets_, hash_of(id), {}, &std::pair<uint64_t, int64_t>::first);
  // A case that a budget left has a second line once --resume has run it.
  for (const auto& [hash, offset] : lines | std::views::reverse) {
    if (Result result = parse_result(line_at(offset)).value(); result.id == id) {
      return Entry{offset, std::move(result)};
    }
  }
  return std::nullopt;
}

std::string ResultIndex::line_at(int64_t offset) {
  std::string line;
  file_.clear();
  std::getline(file_.seekg(offset), line);
  return line;
}

}  // namespace opsweep
