#include "conformance/runs/summary.h"

#include <algorithm>
#include <map>
#include <set>

#include "conformance/cases/plan.h"
#include "conformance/runs/stored_result.h"
#include "conformance/runs/stored_run.h"
#include "conformance/targets/listing.h"

namespace opsweep {
namespace {

using Counts = std::map<std::string, uint64_t>;
/// The cases that rules rest on, and whether each has reached the device.
using Reached = std::map<std::string, bool>;

Json describe_counts(Counts counts) {
  Json json;
  for (const Verdict verdict : all_verdicts) {
    const std::string name(name_of(verdict));
    json[name] = counts[name];
  }
  return json;
}

Json describe_side(const SidePlan& side) {
  const bool has_case = side.impossible.empty() && !side.case_id.empty();
  return {{"limit", side.limit},
          {"subject", side.subject},
          {"inside", side.inside},
          {"required", side.required},
          {"impossible", text_or_null(side.impossible)},
          {"case", has_case ? Json(side.case_id) : Json()},
          {"actual", has_case ? describe_value(side.actual) : Json()}};
}

bool is_covered(const Json& rule, const Reached& reached) {
  std::set<bool> ways;
  for (const Json& side : rule["sides"]) {
    if (!side["case"].is_null() && reached.at(side["case"])) {
      ways.insert(side["inside"] == true);
    } else if (side["required"] == true && side["impossible"].is_null()) {
      return false;
    }
  }
  return ways.size() == 2;
}

Json describe_coverage(Json rules, const Reached& reached) {
  uint64_t total = 0;
  uint64_t covered = 0;
  for (Json& rule : rules) {
    if (rule["status"] == "covered" || rule["status"] == "uncovered") {
      const bool is = is_covered(rule, reached);
      rule["status"] = is ? "covered" : "uncovered";
      covered += is ? 1 : 0;
      ++total;
    }
  }
  return {{"total", total}, {"covered", covered}, {"list", std::move(rules)}};
}

}  // namespace

Json describe_rule_plan(const RulePlan& rule) {
  Json entry = describe_rule(*rule.rule);
  entry["op"] = rule.row->name;
  entry["row"] = rule.row->key;
  entry["status"] = rule.counts()             ? "uncovered"
                    : rule.implied_by.empty() ? "always_met"
                                              : "implied";
  entry["implied_by"] = rule.implied_by;
  entry["sides"] = Json::array();
  std::ranges::transform(rule.sides, std::back_inserter(entry["sides"]), describe_side);
  return entry;
}

void summarise(StoredRun& run, Json rules) {
  Reached reached;
  for (const Json& rule : rules) {
    for (const Json& side : rule["sides"]) {
      reached[text_of(side["case"])] = false;
    }
  }
  Counts counts;
  Counts comparisons;
  std::map<std::string, Counts> operators;
  run.for_each_result([&](const Json& result) {
    const std::string verdict = result["verdict"];
    ++counts[verdict];
    ++operators[result["op"]][verdict];
    if (!result["comparison"].is_null()) {
      ++comparisons[result["comparison"]];
      comparisons["placement_unknown"] += result["placed"].is_null() ? 1 : 0;
    }
    if (const auto limit_case = reached.find(result["id"]); limit_case != reached.end()) {
      limit_case->second = !CaseState::read(result).is_skipped_by_device();
    }
  });
  Json& summary = run.summary;
  summary["counts"] = describe_counts(counts);
  for (const char* kind : {"exact", "bound", "placement_unknown"}) {
    summary["comparisons"][kind] = comparisons[kind];
  }
  summary["operators"] = Json::array();
  for (const auto& [name, own] : operators) {
    summary["operators"].push_back({{"name", name}, {"counts", describe_counts(own)}});
  }
  summary["rules"] = describe_coverage(std::move(rules), reached);
}

}  // namespace opsweep
