#include "conformance/runs/stored_run.h"

#include <algorithm>

#include "conformance/verdicts/verdict.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/files.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

// What format 1 promises, as samples. A list's item stands for all its items, a key "*" for any
// key, and null for any value. A field whose key has a "?" may be null, and one with a "~" may be
// absent.
const Json description_sample = Json::parse(R"({
  "format": 0, "version": "", "target": "", "device": "", "seed": 0, "labels": {"*": ""},
  "device_caveat?": "", "level": "", "settings": {"*": ""}, "fault?": "", "reference?": "", "require": [""],
  "timeout?": 0.5, "started": "", "shard": {"number": 0, "count": 0},
  "plan": {"cases": 0, "digest": ""}, "target_origin": "", "target_files": {"*": ""},
  "device_description?~": "", "close_errors~": [""],
  "mixed~": {"device_descriptions": [""], "labels": {"*": [""]}},
  "provenance": {"source": "", "version": "", "digest": "", "caveats": [""], "notes": {}}})");
const Json summary_sample = Json::parse(R"({
  "failed": true, "counts": {"pass": 0, "fallback": 0, "fail": 0, "unsupported": 0, "skipped": 0},
  "comparisons": {"exact": 0, "bound": 0, "placement_unknown": 0},
  "operators": [{"name": "", "counts":
    {"pass": 0, "fallback": 0, "fail": 0, "unsupported": 0, "skipped": 0}}],
  "rules": {"total": 0, "covered": 0, "list": [{"op": "", "rule": "", "status": "", "sides": [
    {"inside": true, "required": true, "case?": "", "impossible?": ""}]}]},
  "baseline~": {"folder": "", "started": "", "cycle_threshold": 0.5, "counts": {"*": 0},
    "cases~": 0, "differences~": [{"subject": "", "text": ""}]},
  "waivers~": {"list": [
    {"pattern": "", "reason": "", "expires?": "", "failure?": "", "stale?": "",
     "message?~": "", "max_share?~": 0.5, "cases?~": 0, "entry~": 0}]}})");
const Json result_sample = Json::parse(R"({
  "id": "", "op": "", "params": {}, "rule?": "", "dtype": "", "documented": "", "digest?": "",
  "placed?": "", "comparison?": "", "verdict": "", "reason?": "", "cycles?": 0, "message?": "",
  "everyday~": true, "error?~": {"size": null, "share": 0.5},
  "mismatch~": {"worst": [{"expected": null, "actual": null}]}})");

/// The path of the first field that is not as in the sample.
std::optional<std::string> odd_field(const Json& value, const Json& sample) {
  if (sample.is_null()) {
    return std::nullopt;
  }
  if (sample.is_number_float()     ? !value.is_number()
      : sample.is_number_integer() ? !value.is_number_unsigned()
                                   : value.type() != sample.type()) {
    return "";
  }
  if (sample.is_array() || sample.contains("*")) {
    for (const Json& item : value) {
      if (auto odd = odd_field(item, sample.front())) {
        return odd;
      }
    }
  } else if (sample.is_object()) {
    for (const auto& [key, field] : sample.get_ref<const Json::object_t&>()) {
      const std::string name = key.substr(0, key.find_first_of("?~"));
      const auto found = value.find(name);
      if (found == value.end()) {
        if (key.find('~') == std::string::npos) {
          return "." + name;
        }
      } else if (const auto odd = odd_field(*found, field);
                 odd && !(found->is_null() && key.find('?') != std::string::npos)) {
        return "." + name + *odd;
      }
    }
  }
  return std::nullopt;
}

/// Gives a discarded value for bad text. Copying and printing recurse, so depth is limited too.
Json parse_shallow(std::string_view text) {
  constexpr int deepest = 32;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= deepest; ++i) {
    const char letter = text[i];
    if (letter == '\\') {
      ++i;
    } else if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted) {
      depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
    }
  }
  return Json::parse(depth > deepest ? "" : text, nullptr, false);
}

Json read_document(const fs::path& path, std::initializer_list<const Json*> samples) {
  Json document = parse_shallow(read_file(path));
  if (!document.is_object()) {
    throw InputError("{} is damaged: it is not a JSON object", path.string());
  }
  if (const Json format = document.value("format", Json());
      format.is_number() && format > run_format) {
    throw InputError("{} has format {} and needs a newer opsweep; this one reads format {}",
                     path.string(), format.dump(), run_format);
  }
  for (const Json* sample : samples) {
    if (const std::optional<std::string> odd = odd_field(document, *sample)) {
      throw InputError("{} is damaged: '{}' is missing or of the wrong type", path.string(),
                       odd->substr(1));
    }
  }
  return document;
}

std::ifstream open_results(const fs::path& folder) {
  std::ifstream file(folder / "results.jsonl", std::ios::binary);
  if (!file) {
    throw InputError("{} holds no run: results.jsonl cannot be read", folder.string());
  }
  return file;
}

void visit_results(const fs::path& folder, bool failures_only,
                   const std::function<void(const Json&)>& visit) {
  std::ifstream file = open_results(folder);
  int64_t number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (failures_only && line.find("\"fail\"") == std::string::npos) {
      continue;
    }
    const std::optional<Json> result = parse_result(line);
    if (!result) {
      throw InputError("{}:{}: this is not a whole result; --resume runs its case again",
                       (folder / "results.jsonl").string(), number);
    }
    if (!failures_only || (*result)["verdict"] == "fail") {
      visit(*result);
    }
  }
}

Json read_summary(const fs::path& folder) {
  if (!fs::exists(folder / "summary.json")) {
    throw InputError("{} {}", folder.string(),
                     fs::exists(folder / "run.json")
                         ? "holds an unfinished run; finish it with --resume"
                         : "holds no run: it has no summary.json");
  }
  return read_document(folder / "summary.json", {&description_sample, &summary_sample});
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

Json read_run_description(const fs::path& folder) {
  if (!fs::exists(folder / "run.json")) {
    return read_summary(folder);
  }
  return read_document(folder / "run.json", {&description_sample});
}

std::optional<Json> parse_result(std::string_view line) {
  Json result = parse_shallow(line);
  if (odd_field(result, result_sample) || !parse_verdict(text_of(result["verdict"]))) {
    return std::nullopt;
  }
  return std::make_optional<Json>(std::move(result));
}

bool is_failure_line(std::string_view line) {
  return line.find(R"("verdict":"fail")") != std::string_view::npos;
}

StoredRun::StoredRun(const fs::path& path) : StoredRun(path, read_summary(path)) {
  check_lines(*this);
}

StoredRun::StoredRun(fs::path path, Json unsaved_summary)
    : folder(std::move(path)), summary(std::move(unsaved_summary)) {}

int64_t StoredRun::cases() const {
  int64_t total = 0;
  for (const Verdict verdict : all_verdicts) {
    total += summary["counts"][std::string(name_of(verdict))].get<int64_t>();
  }
  return total;
}

void StoredRun::for_each_result(const std::function<void(const Json&)>& visit) const {
  visit_results(folder, false, visit);
}

void StoredRun::for_each_failure(const std::function<void(const Json&)>& visit) const {
  visit_results(folder, true, visit);
}

void StoredRun::save() const { write_file(folder / "summary.json", to_text(summary, 1) + "\n"); }

ResultIndex::ResultIndex(const fs::path& folder) : file_(open_results(folder)) {
  int64_t offset = 0;
  for (std::string line; std::getline(file_, line); offset += std::ssize(line) + 1) {
    if (const std::optional<Json> result = parse_result(line)) {
      offsets_.emplace_back(hash_of(text_of((*result)["id"])), offset);
    }
  }
  std::ranges::sort(offsets_);
}

std::optional<ResultIndex::Entry> ResultIndex::find(const std::string& id) {
  for (const auto& [hash, offset] :
       std::ranges::equal_range(offsets_, hash_of(id), {}, &std::pair<uint64_t, int64_t>::first)) {
    if (Json result = Json::parse(line_at(offset)); result["id"] == id) {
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

std::string text_of(const Json& field) { return field.is_null() ? "" : field.get<std::string>(); }

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

}  // namespace opsweep
