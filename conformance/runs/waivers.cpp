#include "conformance/runs/waivers.h"

#include <map>
#include <set>

#include <fmt/format.h>
#include <fnmatch.h>

#include "conformance/runs/stored_run.h"

namespace opsweep {
namespace {

/// A summary's word for why a waiver could go, or be narrowed.
std::string_view staleness_of(const Waiver& waiver) {
  if (waiver.expired) {
    return "expired";
  }
  if (waiver.use.failures + waiver.use.above_cap == 0) {
    return waiver.use.names_a_case ? "no_failure" : "no_case";
  }
  return waiver.cases && waiver.use.entry_failures < *waiver.cases ? "fewer_cases" : "";
}

Json describe_waiver(const Waiver& waiver) {
  return {{"pattern", waiver.pattern},
          {"reason", waiver.reason},
          {"expires", text_or_null(waiver.expires)},
          {"failure", text_or_null(waiver.failure)},
          {"message", text_or_null(waiver.message)},
          {"max_error", waiver.max_error ? describe_error_size(*waiver.max_error) : Json()},
          {"max_share", waiver.max_share ? Json(*waiver.max_share) : Json()},
          {"cases", waiver.cases ? Json(*waiver.cases) : Json()},
          {"entry", waiver.entry},
          {"failures", waiver.use.failures},
          {"above_cap", waiver.use.above_cap},
          {"stale", text_or_null(staleness_of(waiver))},
          {"remark", text_or_null(waiver.remark())}};
}

Waiver read_stored_waiver(const Json& stored) {
  Waiver waiver{.pattern = stored["pattern"],
                .reason = stored["reason"],
                .expires = text_of(stored["expires"]),
                .expired = stored["stale"] == "expired",
                .failure = text_of(stored["failure"]),
                .message = text_of(stored.value("message", Json())),
                .entry = stored.value("entry", size_t{0})};
  if (const Json cap = stored.value("max_error", Json()); !cap.is_null()) {
    waiver.max_error = read_error_size(cap);
  }
  if (const Json cap = stored.value("max_share", Json()); !cap.is_null()) {
    waiver.max_share = cap.get<double>();
  }
  if (const Json cases = stored.value("cases", Json()); !cases.is_null()) {
    waiver.cases = cases.get<int64_t>();
  }
  return waiver;
}

}  // namespace

bool Waiver::names(const std::string& id) const {
  return fnmatch(pattern.c_str(), id.c_str(), 0) == 0;
}

bool Waiver::fits(const StoredResult& failed) const {
  return (failure.empty() || failed.reason == failure) && names(failed.id) &&
         failed.message.find(message) != std::string::npos;
}

bool Waiver::is_within_caps(const StoredResult& failed) const {
  if (!failed.error) {
    return !max_error && !max_share;
  }
  return (!max_error || failed.error->size <= *max_error) &&
         (!max_share || failed.error->share <= *max_share);
}

bool Waiver::excuses(const StoredResult& failed) const {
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

Waivers used_in(const StoredRun& run, Waivers waivers) {
  if (waivers.empty()) {
    return waivers;
  }
  std::map<size_t, int64_t> entry_failures;
  run.for_each_result([&](const Json& line) {
    const StoredResult result(line);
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

Json describe_waivers(const Waivers& waivers) {
  Json list = Json::array();
  for (const Waiver& waiver : waivers) {
    list.push_back(describe_waiver(waiver));
  }
  return list;
}

Waivers waivers_of(const StoredRun& run) {
  Waivers waivers;
  for (const Json& stored : run.summary.value(Json::json_pointer("/waivers/list"), Json::array())) {
    waivers.push_back(read_stored_waiver(stored));
  }
  return waivers;
}

}  // namespace opsweep
