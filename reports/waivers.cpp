#include "reports/waivers.h"

#include <algorithm>
#include <chrono>
#include <sstream>

#include <fmt/chrono.h>
#include <fnmatch.h>

#include "conformance/run/stored_run.h"
#include "conformance/toml_node.h"

namespace opsweep {
namespace {

std::string read_words(const TomlNode& node) {
  if (node.text().find_first_not_of(" \t\r\n") == std::string::npos) {
    node.fail(fmt::format("'{}' is empty", node.key()));
  }
  return node.text();
}

std::string read_date(const TomlNode& node) {
  std::istringstream stream(node.text());
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  char dash = 0;
  stream >> year >> dash >> month >> dash >> day;
  if (fmt::format("{:04}-{:02}-{:02}", year, month, day) != node.text() ||
      node.text().size() != 10 ||
      !(std::chrono::year(year) / static_cast<int>(month) / static_cast<int>(day)).ok()) {
    node.fail(fmt::format("'expires' is '{}', not a date such as 2027-01-31", node.text()));
  }
  return node.text();
}

std::string read_failure(const TomlNode& node) {
  const std::vector<std::string> known{"mismatch",
                                       "crash",
                                       "timeout",
                                       "refused",
                                       "unexpected_fallback",
                                       "beyond_limits",
                                       "placement_unknown",
                                       "unreadable_output"};
  if (std::ranges::count(known, node.text()) == 0) {
    node.fail(fmt::format("'failure' is '{}', not one of {}{}", node.text(), fmt::join(known, ", "),
                          suggestion(node.text(), known)));
  }
  return node.text();
}

/// One for each of its patterns, so that each can go stale.
void read_waiver(const TomlNode& entry, Waivers& waivers) {
  entry.allow_only({"pattern", "reason", "expires", "failure", "message"});
  const std::vector<TomlNode> patterns = entry.at("pattern").items();
  if (patterns.empty()) {
    entry.at("pattern").fail("'pattern' is empty");
  }
  Waiver waiver{.reason = read_words(entry.at("reason"))};
  if (const TomlNode* expires = entry.find("expires")) {
    waiver.expires = read_date(*expires);
    waiver.expired = waiver.expires < fmt::format("{:%F}", fmt::gmtime(std::time(nullptr)));
  }
  if (const TomlNode* failure = entry.find("failure")) {
    waiver.failure = read_failure(*failure);
  }
  if (const TomlNode* message = entry.find("message")) {
    waiver.message = read_words(*message);
  }
  for (const TomlNode& pattern : patterns) {
    waiver.pattern = read_words(pattern);
    waivers.push_back(waiver);
  }
}

}  // namespace

bool Waiver::names(const Json& result) const {
  return fnmatch(pattern.c_str(), result["id"].get_ref<const std::string&>().c_str(), 0) == 0;
}

bool Waiver::fits(const Json& failed) const {
  return (failure.empty() || failed["reason"] == failure) && names(failed) &&
         (message.empty() || text_of(failed["message"]).find(message) != std::string::npos);
}

Waivers parse_waivers(std::string_view text, const std::string& file) {
  const TomlNode root = TomlNode::parse(text, file);
  root.allow_only({"waiver"});
  Waivers waivers;
  if (const TomlNode* list = root.find("waiver")) {
    for (const TomlNode& entry : list->items()) {
      read_waiver(entry, waivers);
    }
  }
  return waivers;
}

const Waiver* waiver_for(const Waivers& waivers, const Json& failed) {
  const auto found = std::ranges::find_if(
      waivers, [&](const Waiver& waiver) { return !waiver.expired && waiver.fits(failed); });
  return found == waivers.end() ? nullptr : &*found;
}

Json describe_waivers(const Waivers& waivers, const StoredRun& run) {
  std::vector<bool> names_a_case(waivers.size());
  std::vector<int64_t> failures(waivers.size());
  int64_t waived = 0;
  run.for_each_result([&](const Json& result) {
    const bool failed = result["verdict"] == "fail";
    waived += failed && waiver_for(waivers, result) != nullptr ? 1 : 0;
    for (size_t i = 0; i < waivers.size(); ++i) {
      names_a_case[i] = names_a_case[i] || waivers[i].names(result);
      failures[i] += failed && waivers[i].fits(result) ? 1 : 0;
    }
  });
  Json list = Json::array();
  for (size_t i = 0; i < waivers.size(); ++i) {
    const Waiver& waiver = waivers[i];
    list.push_back({{"pattern", waiver.pattern},
                    {"reason", waiver.reason},
                    {"expires", text_or_null(waiver.expires)},
                    {"failure", text_or_null(waiver.failure)},
                    {"message", text_or_null(waiver.message)},
                    {"failures", failures[i]},
                    {"stale", text_or_null(waiver.expired    ? "expired"
                                           : failures[i] > 0 ? ""
                                           : names_a_case[i] ? "no_failure"
                                                             : "no_case")}});
  }
  return {{"waived", waived}, {"list", std::move(list)}};
}

Waivers waivers_of_summary(const Json& summary) {
  Waivers waivers;
  if (summary.contains("waivers")) {
    for (const Json& entry : summary["waivers"]["list"]) {
      waivers.push_back({entry["pattern"], entry["reason"], text_of(entry["expires"]),
                         text_of(entry["failure"]), entry["stale"] == "expired",
                         text_of(entry.value("message", Json()))});
    }
  }
  return waivers;
}

}  // namespace opsweep
