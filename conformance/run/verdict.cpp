#include "conformance/run/verdict.h"

#include "core/error.h"

namespace opsweep {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"pass", "fallback", "fail", "unsupported", "skipped"};
  return names.at(static_cast<size_t>(verdict));
}

Requirements Requirements::parse(const std::vector<std::string>& names) {
  Requirements required;
  for (const std::string& name : names) {
    if (name != "limits" && name != "placement" && name != "exact") {
      throw InputError("--require '{}' is not one of limits, placement, exact", name);
    }
    (name == "limits"  ? required.limits
     : name == "exact" ? required.exact
                       : required.placement) = true;
  }
  return required;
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
