#include "conformance/verdicts/verdict.h"

#include <algorithm>

#include "core/error.h"

namespace opsweep {
namespace {

using NamedRequirement = std::pair<std::string_view, bool Requirements::*>;

constexpr std::array<NamedRequirement, 4> requirements{{{"limits", &Requirements::limits},
                                                        {"placement", &Requirements::placement},
                                                        {"exact", &Requirements::exact},
                                                        {"all", &Requirements::all}}};

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"pass", "fallback", "fail", "unsupported", "skipped"};
  return names.at(static_cast<size_t>(verdict));
}

std::optional<Verdict> parse_verdict(std::string_view name) {
  for (const Verdict verdict : all_verdicts) {
    if (name_of(verdict) == name) {
      return verdict;
    }
  }
  return std::nullopt;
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
    return {fail, "mismatch"};
  }
  if (placed == Placement::refused) {
    return documented == Placement::refused ? Decision{unsupported} : Decision{fail, "refused"};
  }
  const Verdict as_placed = placed == Placement::fallback ? fallback : pass;
  // A device that ran an unsupported case did better than documented, wherever it ran it.
  const int achieved = standing(placed.value_or(std::min(documented, Placement::fallback)));
  if (achieved > standing(documented)) {
    return {fail, "unexpected_fallback"};
  }
  if (achieved < standing(documented)) {
    const bool lacks_placement = !placed && required.placement;
    return {required.limits || lacks_placement ? fail : as_placed, "beyond_limits"};
  }
  if (placement_only) {
    return {skipped, "placement_only"};
  }
  if (!placed) {
    return {required.placement ? fail : pass, "placement_unknown"};
  }
  return {as_placed};
}

}  // namespace opsweep
