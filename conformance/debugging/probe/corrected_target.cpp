#include <algorithm>

#include <nlohmann/json.hpp>

#include "conformance/debugging/probe/probe.h"

namespace opsweep {
namespace {

/// JSON's strings are TOML's too.
std::string quote(const std::string& text) { return to_text(Json(text)); }

std::string rule_table(const Row& row, const std::string& column, const std::string& name,
                       const std::string& holds, const std::string& when, const std::string& note) {
  return fmt::format("\n[op.{}.{}.{}]\nholds = {}\n{}note = {}\n", quote(row.key), quote(column),
                     quote(name), quote(holds), when.empty() ? "" : "when = " + quote(when) + "\n",
                     quote(note));
}

/// `prefix` is what the names of the column's rules begin with.
std::string gap_tables(const Row& row, const std::string& name, const Column& column,
                       const std::string& prefix, const std::vector<Gap>& gaps) {
  std::string text;
  int number = 0;
  for (const Gap& gap : gaps) {
    // A rule of the same name would replace what an earlier probe wrote.
    std::string rule;
    do {
      rule = fmt::format("probed_{}", ++number);
    } while (std::ranges::count(column.rules, prefix + rule, &Rule::name) > 0);
    text += rule_table(row, name, rule, gap.holds(), gap.when(),
                       "The device lacks " + gap.text() + ".");
  }
  return text;
}

std::string support_tables(const Target& target, const RowSupport& support) {
  const Row& row = *support.row;
  std::string removed;
  std::string rules;
  const auto add = [&](const std::string& name, const std::optional<Column>& column,
                       const std::string& prefix, const std::vector<Gap>& gaps) {
    if (std::ranges::any_of(gaps, &Gap::is_whole_operator)) {
      removed += quote(name) + " = false\n";
    } else if (column) {
      rules += gap_tables(row, name, *column, prefix, gaps);
    }
  };
  add(target.backend, row.backend, "", support.backend);
  add(target.fallback, row.fallback, target.fallback + ".", support.fallback);
  return (removed.empty() ? "" : fmt::format("\n[op.{}]\n{}", quote(row.key), removed)) + rules;
}

std::string limit_tables(const Target& target, const RowLimits& found) {
  std::string text;
  for (const Rule& rule : found.corrected) {
    std::vector<std::string> notes;
    for (const FoundLimit& limit : found.limits) {
      if (limit.rule == rule.name && limit.found) {
        notes.push_back(fmt::format("The list has {} for {}{}.", limit.documented, limit.subject,
                                    limit.exact ? "" : ", and the probe found no end"));
      }
    }
    text += rule_table(*found.row, target.backend, rule.name, rule.holds.text,
                       rule.when ? rule.when->text : "", fmt::to_string(fmt::join(notes, " ")));
    if (rule.format > 1) {
      text += fmt::format("format = {}\n", rule.format);
    }
  }
  return text;
}

}  // namespace

std::string ProbeReport::corrected_target(const Target& target, const std::string& base) const {
  std::string text =
      fmt::format("format = 1\nextends = {}\ntitle = {}\n", quote(base),
                  quote(fmt::format("{}, as probed on {}",
                                    target.title.empty() ? target.name : target.title, device)));
  for (const RowSupport& each : support) {
    text += support_tables(target, each);
  }
  for (const RowLimits& each : rows) {
    text += limit_tables(target, each);
  }
  return text;
}

}  // namespace opsweep
