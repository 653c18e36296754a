// Reads a user's file of waivers.

#include <algorithm>
#include <chrono>
#include <limits>
#include <sstream>

#include <fmt/chrono.h>

#include "conformance/runs/waivers.h"
#include "conformance/targets/toml_node.h"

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

Reason read_failure(const TomlNode& node) {
  std::vector<std::string> known;
  for (const Reason reason : failure_reasons) {
    known.emplace_back(name_of(reason));
  }
  if (std::ranges::count(known, node.text()) == 0) {
    node.fail(fmt::format("'failure' is '{}', not one of {}{}", node.text(), fmt::join(known, ", "),
                          suggestion(node.text(), known)));
  }
  return parse_reason(node.text()).value();
}

std::optional<double> read_cap(const TomlNode& entry, const std::string& key, double most) {
  const TomlNode* node = entry.find(key);
  if (node == nullptr) {
    return std::nullopt;
  }
  const std::optional<double> cap = node->number();
  if (!cap || !(*cap >= 0 && *cap <= most)) {
    node->fail(fmt::format("'{}' must be a number from 0 to {}, such as 0.01 for 1%", key, most));
  }
  if (const std::string failure = entry.text_or("failure", "mismatch"); failure != "mismatch") {
    node->fail(fmt::format("'{}' caps a mismatch, but 'failure' is '{}'", key, failure));
  }
  return cap;
}

void read_waiver(const TomlNode& entry, size_t number, Waivers& waivers) {
  entry.allow_only(
      {"pattern", "reason", "expires", "failure", "message", "max_error", "max_share", "cases"});
  const std::vector<TomlNode> patterns = entry.at("pattern").items();
  if (patterns.empty()) {
    entry.at("pattern").fail("'pattern' is empty");
  }
  Waiver waiver{.reason = read_words(entry.at("reason")), .entry = number};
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
  waiver.max_error = read_cap(entry, "max_error", std::numeric_limits<double>::infinity());
  waiver.max_share = read_cap(entry, "max_share", 1);
  if (waiver.max_error || waiver.max_share) {
    waiver.failure = Reason::mismatch;
  }
  if (const TomlNode* cases = entry.find("cases")) {
    waiver.cases = cases->integer(1, std::numeric_limits<int32_t>::max());
  }
  for (const TomlNode& pattern : patterns) {
    waiver.pattern = read_words(pattern);
    waivers.push_back(waiver);
  }
}

}  // namespace

Waivers read_waiver_file(const std::string& file) {
  const TomlNode root = TomlNode::parse(TomlNode::read_text(file), file);
  root.allow_only({"waiver"});
  Waivers waivers;
  if (const TomlNode* list = root.find("waiver")) {
    const std::vector<TomlNode> entries = list->items();
    for (size_t i = 0; i < entries.size(); ++i) {
      read_waiver(entries[i], i, waivers);
    }
  }
  return waivers;
}

}  // namespace opsweep
