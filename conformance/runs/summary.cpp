#include "conformance/runs/summary.h"

#include <numeric>
#include <set>

#include "conformance/runs/graphs/graph_tally.h"
#include "conformance/runs/graphs/model_tally.h"
#include "conformance/runs/stored_run.h"

namespace opsweep {
namespace {

/// The cases that rules rest on, and whether each has reached the device.
using Reached = std::map<std::string, bool>;

bool is_covered(const RuleRecord& rule, const Reached& reached) {
  std::set<bool> ways;
  for (const SidePlan& side : rule.sides) {
    if (!side.case_id.empty() && reached.at(side.case_id)) {
      ways.insert(side.inside);
    } else if (side.required && side.impossible.empty()) {
      return false;
    }
  }
  return ways.size() == 2;
}

RuleCoverage coverage_of(std::vector<RuleRecord> rules, const Reached& reached) {
  RuleCoverage coverage{.list = std::move(rules)};
  for (RuleRecord& rule : coverage.list) {
    if (rule.status == RuleRecord::covered || rule.status == RuleRecord::uncovered) {
      rule.status = is_covered(rule, reached) ? RuleRecord::covered : RuleRecord::uncovered;
      coverage.covered += rule.status == RuleRecord::covered ? 1 : 0;
      ++coverage.total;
    }
  }
  return coverage;
}

LeftCounts left_counts(const std::map<std::string, int64_t>& left,
                       const std::map<std::string, VerdictCounts>& operators) {
  LeftCounts counts;
  for (const auto& [name, cases] : left) {
    counts.cases += cases;
    if (cases == operators.at(name).total()) {
      counts.operators.push_back(name);
    }
  }
  return counts;
}

/// By operator and type.
using ErrorRecords = std::map<std::pair<std::string, std::string>, ErrorRecord>;

void add_deviation(const Result& result, ErrorRecords& records) {
  ErrorRecord& record =
      records.try_emplace({result.op, result.dtype}, ErrorRecord{result.op, result.dtype})
          .first->second;
  ++record.cases;
  record.tolerated += result.tolerated ? 1 : 0;
  std::optional<Deviation>& largest =
      result.tolerated || result.error ? record.beyond_bounds : record.within_bounds;
  largest = wider(largest, result.deviation);
}

}  // namespace

int64_t VerdictCounts::total() const { return std::reduce(counts.begin(), counts.end()); }

RuleRecord RuleRecord::of(const RulePlan& plan) {
  RuleRecord record{.name = plan.rule->name,
                    .text = plan.rule->text(),
                    .note = plan.rule->note,
                    .op = plan.row->name,
                    .row = plan.row->key,
                    .implied_by = plan.implied_by,
                    .sides = plan.sides};
  if (!plan.counts()) {
    record.status = plan.implied_by.empty() ? always_met : implied;
  }
  for (SidePlan& side : record.sides) {
    if (!side.impossible.empty() || side.case_id.empty()) {
      side.case_id.clear();
      side.actual = {};
    }
  }
  return record;
}

Summary summarise(const std::filesystem::path& folder, const RunDescription& description,
                  std::vector<RuleRecord> rules) {
  Reached reached;
  for (const RuleRecord& rule : rules) {
    for (const SidePlan& side : rule.sides) {
      reached[side.case_id] = false;
    }
  }
  Summary summary{description};
  std::map<std::string, VerdictCounts> operators;
  std::map<std::string, int64_t> left;
  ErrorRecords errors;
  GraphTally graphs;
  ModelTally model;
  StoredRun(folder, summary).for_each_result([&](const Result& result) {
    graphs.add(result);
    model.add(result);
    ++summary.counts[result.verdict];
    ++operators[result.op][result.verdict];
    if (result.is_left()) {
      ++left[result.op];
    }
    if (result.comparison) {
      ComparisonCounts& compared = summary.comparisons;
      compared.exact += result.comparison == Comparison::exact ? 1 : 0;
      compared.bound += result.comparison == Comparison::bound ? 1 : 0;
      compared.placement_unknown += result.placed ? 0 : 1;
    }
    if (result.deviation) {
      add_deviation(result, errors);
    }
    if (const auto limit_case = reached.find(result.id); limit_case != reached.end()) {
      limit_case->second = !result.is_unanswered();
    }
  });
  for (const auto& [name, counts] : operators) {
    summary.operators.push_back({name, counts});
  }
  if (!left.empty()) {
    summary.left = left_counts(left, operators);
  }
  for (const auto& [key, record] : errors) {
    summary.tolerated += record.tolerated;
    if (record.beyond_bounds || !record.within_bounds->is_zero()) {
      summary.errors.push_back(record);
    }
  }
  summary.graphs = graphs.coverage();
  summary.model = model.verdicts();
  summary.rules = coverage_of(std::move(rules), reached);
  return summary;
}

}  // namespace opsweep
