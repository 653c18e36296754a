#include "conformance/verdicts/verdict.h"

#include <algorithm>

#include "core/enum_names.h"
#include "core/error.h"

namespace opsweep {
namespace {

using NamedRequirement = std::pair<std::string_view, bool Requirements::*>;

constexpr std::array<NamedRequirement, 4> requirements{{{"limits", &Requirements::limits},
                                                        {"placement", &Requirements::placement},
                                                        {"exact", &Requirements::exact},
                                                        {"all", &Requirements::all}}};

constexpr std::array verdict_names{"pass", "fallback", "fail", "unsupported", "skipped"};
constexpr std::array reason_names{"",
                                  "mismatch",
                                  "crash",
                                  "timeout",
                                  "refused",
                                  "unexpected_fallback",
                                  "beyond_limits",
                                  "placement_unknown",
                                  "unreadable_output",
                                  "placement_only",
                                  "cannot_run",
                                  "cannot_place",
                                  "weak",
                                  "withheld",
                                  "out_of_time",
                                  "flaky",
                                  "wrote_inputs"};

}  // namespace

std::string_view name_of(Verdict verdict) { return verdict_names.at(static_cast<size_t>(verdict)); }

std::optional<Verdict> parse_verdict(std::string_view name) {
  return enumerator_named<Verdict>(verdict_names, name);
}

std::string_view name_of(Reason reason) { return reason_names.at(static_cast<size_t>(reason)); }

std::optional<Reason> parse_reason(std::string_view name) {
  return enumerator_named<Reason>(reason_names, name);
}

Requirements Requirements::parse(const std::vector<std::string>& names) {
  Requirements required;
  for (const std::string& name : names) {
    const auto* found = std::ranges::find(requirements, name, &NamedRequirement::first);
    if (found == requirements.end()) {
      throw InputError("--require '{}' is not one of limits, placement, exact, all", name);
    }
    required.*found->second = true;
  }
  return required;
}

std::vector<std::string> Requirements::names() const {
  std::vector<std::string> chosen;
  for (const auto& [name, flag] : requirements) {
    if (this->*flag) {
      chosen.emplace_back(name);
    }
  }
  return chosen;
}

Decision decide(const Observation& observed, const Requirements& required) {
  using enum Verdict;
  const auto [documented, placed, mismatch, placement_only] = observed;
  if (mismatch) {
    return {fail, Reason::mismatch};
  }
  if (placed == Placement::refused) {
    return documented == Placement::refused ? Decision{unsupported}
                                            : Decision{fail, Reason::refused};
  }
  const Verdict as_placed = placed == Placement::fallback ? fallback : pass;
  // A device that ran an unsupported case did better than documented, wherever it ran it.
  const int achieved = standing(placed.value_or(std::min(documented, Placement::fallback)));
  if (achieved > standing(documented)) {
    return {fail, Reason::unexpected_fallback};
  }
  if (achieved < standing(documented)) {
    const bool lacks_placement = !placed && required.placement;
    return {required.limits || lacks_placement ? fail : as_placed, Reason::beyond_limits};
  }
  if (placement_only) {
    return {skipped, Reason::placement_only};
  }
  if (!placed) {
    return {required.placement ? fail : pass, Reason::placement_unknown};
  }
  return {as_placed};
}

}  // namespace opsweep
