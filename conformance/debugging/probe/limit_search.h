#pragma once

#include "conformance/cases/row_plan.h"

namespace opsweep {

/// What a device did with a case. `untried` if it skipped it, which is evidence of nothing.
enum class Attempt { works, fails, untried };

struct FoundLimit {
  std::string rule;
  std::string subject;
  bool is_upper;
  double documented;
  /// The last value that ran natively and correctly, if any did.
  std::optional<double> found;
  /// A case just beyond `found` failed. Otherwise the real limit may lie further out.
  bool exact;
  /// That case's id.
  std::string failing_case;
};

struct RowLimits {
  const Row* row;
  /// Whether any case at all worked. Nothing else is known if none did.
  bool runs = false;
  /// The bounds that differ from the list.
  std::vector<FoundLimit> limits;
  int confirmed = 0;
  /// Bounds that no case could be run at, as when the device's other limits hide them.
  std::vector<std::string> unreached;
  /// The backend's rules that hold those limits, rewritten.
  std::vector<Rule> corrected;
};

/// Finds where each numeric bound of a row's backend really lies.
RowLimits search_limits(const Target& target, const Row& row, const Selection& selection,
                        const std::function<Attempt(const CaseSpec&)>& run);

}  // namespace opsweep
