#include "conformance/run/summary.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "conformance/listing.h"
#include "conformance/run/verdict.h"

namespace opsweep {
namespace {

template <class Counts>
int64_t count_of(const Counts& counts, std::string_view key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

template <class Counts>
Json describe_counts(const Counts& counts) {
  Json json;
  for (const Verdict verdict : all_verdicts) {
    json[std::string(name_of(verdict))] = count_of(counts, name_of(verdict));
  }
  return json;
}

Json describe_side(const SidePlan& side) {
  Json json{{"limit", side.limit}, {"inside", side.inside}};
  if (!side.impossible.empty()) {
    json["impossible"] = side.impossible;
  } else if (!side.case_id.empty()) {
    json["case"] = side.case_id;
    json["actual"] = describe_value(side.actual);
  }
  return json;
}

}  // namespace

Summary::Summary(const Plan& plan) : plan_(plan) {
  for (const RulePlan& rule : plan.rules) {
    for (const SidePlan& side : rule.sides) {
      limit_cases_[side.case_id] = false;
    }
  }
}

void Summary::add(const std::string& result_line) {
  const Json result = Json::parse(result_line);
  const std::string verdict = result["verdict"];
  const std::string op = result["op"];
  ++counts_[verdict];
  auto row = std::ranges::find(operators_, op, &std::pair<std::string, Counts>::first);
  if (row == operators_.end()) {
    row = operators_.emplace(row, op, Counts());
  }
  ++row->second[verdict];
  if (!result["comparison"].is_null()) {
    ++comparisons_[result["comparison"]];
    comparisons_["placement_unknown"] += result["placed"].is_null() ? 1 : 0;
  }
  if (const auto limit_case = limit_cases_.find(result["id"]); limit_case != limit_cases_.end()) {
    limit_case->second = verdict != "skipped" || result["reason"] == "placement_only";
  }
}

int64_t Summary::count(std::string_view verdict) const { return count_of(counts_, verdict); }

bool Summary::failed() const { return count("fail") > 0 || comparisons_.empty(); }

bool Summary::is_covered(const RulePlan& rule) const {
  std::set<bool> ways;
  for (const SidePlan& side : rule.sides) {
    if (limit_cases_.at(side.case_id)) {
      ways.insert(side.inside);
    } else if (side.required && side.impossible.empty()) {
      return false;
    }
  }
  return ways.size() == 2;
}

void Summary::describe(Json& summary) const {
  summary["failed"] = failed();
  summary["counts"] = describe_counts(counts_);
  for (const char* kind : {"exact", "bound", "placement_unknown"}) {
    summary["comparisons"][kind] = count_of(comparisons_, kind);
  }
  summary["operators"] = Json::array();
  for (const auto& [name, counts] : operators_) {
    summary["operators"].push_back({{"name", name}, {"counts", describe_counts(counts)}});
  }
  int64_t total = 0;
  int64_t covered = 0;
  Json list = Json::array();
  for (const RulePlan& rule : plan_.rules) {
    total += rule.counts() ? 1 : 0;
    covered += is_covered(rule) ? 1 : 0;
    Json entry = describe_rule(*rule.rule);
    entry["op"] = rule.row->name;
    entry["status"] = is_covered(rule)          ? "covered"
                      : rule.counts()           ? "uncovered"
                      : rule.implied_by.empty() ? "always_met"
                                                : "implied";
    entry["implied_by"] = rule.implied_by;
    entry["sides"] = Json::array();
    std::ranges::transform(rule.sides, std::back_inserter(entry["sides"]), describe_side);
    list.push_back(std::move(entry));
  }
  summary["rules"] = {{"total", total}, {"covered", covered}, {"list", std::move(list)}};
}

}  // namespace opsweep
