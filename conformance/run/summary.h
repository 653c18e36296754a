#pragma once

#include <map>
#include <set>

#include "conformance/cases/plan.h"
#include "conformance/json.h"

namespace opsweep {

/// The number of the layout of a run's folder.
constexpr int run_format = 1;

/// Adds up a run's results as they come.
class Summary {
 public:
  explicit Summary(const Plan& plan);

  void add(const std::string& result_line);
  int64_t count(std::string_view verdict) const;
  /// Something failed, or nothing was compared.
  bool failed() const;

  /// Writes counts, comparisons, operators and rules into a summary.
  void describe(Json& summary) const;

 private:
  using Counts = std::map<std::string, int64_t, std::less<>>;

  bool is_covered(const RulePlan& rule) const;

  const Plan& plan_;
  Counts counts_;
  Counts comparisons_;
  std::vector<std::pair<std::string, Counts>> operators_;
  /// The cases that rules rest on, and whether each has reached the device.
  std::map<std::string, bool> limit_cases_;
};

}  // namespace opsweep
