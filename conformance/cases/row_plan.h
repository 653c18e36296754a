#pragma once

#include "conformance/cases/case_space.h"
#include "conformance/cases/plan.h"

namespace opsweep {

/// Collects one row's cases.
class RowPlan {
 public:
  RowPlan(const Target& target, const Row& row, const Selection& selection);

  CaseSpace& space() { return space_; }
  const Row& row() const { return space_.row(); }
  const Selection& selection() const { return selection_; }
  /// The plainest case that gets the best that the row promises.
  const Probe& base() const { return *base_; }
  /// Costlier cases are checked for placement only.
  double budget() const;
  std::vector<DataSet> data_sets(const Probe& probe) const;

  CaseSpec spec_of(const Probe& probe, DataSet data, const std::string& rule = {}) const;

  /// Adds a case unless the plan has it already, and returns its id.
  std::string add(const Probe& probe, DataSet data, const std::string& rule = {});
  std::string add(CaseSpec spec);
  /// The same for a layer of a real network.
  void add_everyday(const Probe& probe);
  void add(RulePlan rule) { plan_.rules.push_back(std::move(rule)); }

  Plan finish() && { return std::move(plan_); }

 private:
  CaseSpace space_;
  const Selection& selection_;
  ProbePtr base_;
  Plan plan_;
  /// Where each id is in the plan.
  std::map<std::string, size_t> places_;
};

/// A sentence for each column whose rules no case was found to meet together.
std::vector<std::string> doubts_about(const Target& target);

/// For each bound of each rule, the last value inside and the first outside.
void add_limit_cases(RowPlan& plan);

/// Cases inside the limits: each value alone, each data set, pairs, large and random ones.
void add_interior_cases(RowPlan& plan);

/// The layers of real networks, their kin, and one further change around each.
void add_everyday_cases(RowPlan& plan);

/// Above smoke, every triple of values of the knobs that choose a mode.
void add_mode_cases(RowPlan& plan);

}  // namespace opsweep
