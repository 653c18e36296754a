#pragma once

#include <unordered_map>

#include "conformance/cases/plan.h"

namespace opsweep {

/// Ranks cases by what each adds to those ranked before it, for the time that it takes.
class TellingOrder {
 public:
  explicit TellingOrder(const Target& target) : target_(target) {}

  /// A figure for each case. Running the highest first, over all calls, gives the order.
  std::vector<float> worth_of(const std::vector<const CaseSpec*>& cases);

 private:
  const Target& target_;
  /// How many of the cases that are ranked have each trait.
  std::unordered_map<uint64_t, int> seen_;
};

}  // namespace opsweep
