#include "conformance/runs/waivers.h"

#include <map>
#include <set>

#include <fmt/format.h>
#include <fnmatch.h>

#include "conformance/runs/stored_run.h"

namespace opsweep {

bool Waiver::names(const std::string& id) const {
  return fnmatch(pattern.c_str(), id.c_str(), 0) == 0;
}

bool Waiver::fits(const Result& failed) const {
  return (failure == Reason::none || failed.reason == failure) && names(failed.id) &&
         failed.message.find(message) != std::string::npos;
}

bool Waiver::is_within_caps(const Result& failed) const {
  if (!failed.error) {
    return !max_error && !max_share;
  }
  return (!max_error || failed.error->size <= *max_error) &&
         (!max_share || failed.error->share <= *max_share);
}

bool Waiver::excuses(const Result& failed) const {
  return !expired && !has_too_many_cases() && fits(failed) && is_within_caps(failed);
}

std::string Waiver::remark() const {
  if (expired) {
    return "it expired after " + expires;
  }
  if (use.above_cap > 0) {
    return fmt::format("the error is above its cap in {} of its cases", use.above_cap);
  }
  if (use.failures == 0) {
    return use.names_a_case ? "none of its cases fails" : "it matches no case of this run";
  }
  if (cases && use.entry_failures != *cases) {
    return fmt::format("it expects {} of its cases to fail, not {}", *cases, use.entry_failures);
  }
  return "";
}

std::string_view Waiver::staleness() const {
  if (expired) {
    return "expired";
  }
  if (use.failures + use.above_cap == 0) {
    return use.names_a_case ? "no_failure" : "no_case";
  }
  return cases && use.entry_failures < *cases ? "fewer_cases" : "";
}

Waivers used_in(const StoredRun& run, Waivers waivers) {
  if (waivers.empty()) {
    return waivers;
  }
  for (Waiver& waiver : waivers) {
    waiver.use = {};
  }
  std::map<size_t, int64_t> entry_failures;
  run.for_each_result([&](const Result& result) {
    std::set<size_t> entries;
    for (Waiver& waiver : waivers) {
      waiver.use.names_a_case = waiver.use.names_a_case || waiver.names(result.id);
      if (!result.failed() || !waiver.fits(result)) {
        continue;
      }
      if (waiver.is_within_caps(result)) {
        ++waiver.use.failures;
        entries.insert(waiver.entry);
      } else {
        ++waiver.use.above_cap;
      }
    }
    for (const size_t entry : entries) {
      ++entry_failures[entry];
    }
  });
  for (Waiver& waiver : waivers) {
    waiver.use.entry_failures = entry_failures[waiver.entry];
  }
  return waivers;
}

Waivers waivers_of(const Summary& summary) {
  return summary.waivers ? summary.waivers->list : Waivers();
}

}  // namespace opsweep
