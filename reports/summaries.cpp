#include <algorithm>

#include <fmt/format.h>

#include "conformance/run/summary.h"
#include "conformance/run/verdict.h"
#include "reports/reports.h"
#include "reports/table.h"
#include "reports/writers.h"

namespace opsweep {
namespace {

std::string counted(int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

Table verdict_table(const Json& summary) {
  Table table{{{"operator"}}};
  for (const Verdict verdict : all_verdicts) {
    table.rows[0].emplace_back(name_of(verdict));
  }
  const auto add_row = [&](const std::string& name, const Json& counts) {
    table.rows.push_back({name});
    for (const Verdict verdict : all_verdicts) {
      table.rows.back().push_back(counts[std::string(name_of(verdict))].dump());
    }
  };
  for (const Json& op : summary["operators"]) {
    add_row(op["name"], op["counts"]);
  }
  add_row("total", summary["counts"]);
  return table;
}

/// `write` is given each cause's heading, its example's message and the command that replays it.
template <class Write>
std::string list_causes(const Findings& findings, size_t most, Write write) {
  const std::vector<Cause>& causes = findings.causes.list();
  std::string text;
  for (size_t i = 0; i < std::min(most, causes.size()); ++i) {
    const Cause& cause = causes[i];
    text += write(fmt::format("{} {}: {}", cause.failures, findings.review.name_of(cause.standing),
                              cause.title()),
                  shortened(first_line(cause.message), 300),
                  printable(findings.review.replay_command(cause.example)));
  }
  return causes.size() > most ? text + fmt::format("The report has {} more.\n\n",
                                                   counted(causes.size() - most, "group"))
                              : text;
}

Table change_table(const Changes& changes, size_t most, Change::Kind from = Change::new_failure) {
  Table table{{{"change", "case", "before", "after"}}};
  std::map<Change::Kind, size_t> listed;
  for (const Change& change : changes) {
    if (change.kind >= from && listed[change.kind]++ < most) {
      table.rows.push_back({Change::list_names.at(change.kind), change.id, change.before.text(),
                            change.after.text()});
    }
  }
  return table;
}

std::string change_counts(const Changes& changes) {
  std::vector<std::string> parts;
  const Json counts = count_changes(changes);
  for (const auto& [name, count] : counts.items()) {
    std::ranges::replace(parts.emplace_back(name + ": " + count.dump()), '_', ' ');
  }
  const auto unexcused = std::ranges::count_if(
      changes, [](auto& change) { return change.kind == Change::changed && change.fails_anew(); });
  return fmt::format(
      "{}.\n{}", fmt::join(parts, ", "),
      unexcused > 0
          ? fmt::format("Of the changed cases, {} did not fail before and now do.\n", unexcused)
          : "");
}

Table stale_waivers(const Json& summary) {
  Table table{{{"stale waiver", "because", "its reason"}}};
  for (const Json& waiver : summary.value(Json::json_pointer("/waivers/list"), Json::array())) {
    if (const Json& stale = waiver["stale"]; !stale.is_null()) {
      table.rows.push_back({waiver["pattern"],
                            stale == "expired"   ? "it expired after " + text_of(waiver["expires"])
                            : stale == "no_case" ? "it matches no case of this run"
                                                 : "none of its cases fails",
                            waiver["reason"]});
    }
  }
  return table;
}

/// What changed and which waivers are stale, each table as `spell` gives it.
std::string remarks(const Review& review, size_t most, std::string (Table::*spell)() const) {
  const auto unless_empty = [&](const Table& table) {
    return table.rows.size() > 1 ? (table.*spell)() + "\n" : "";
  };
  std::string text;
  if (review.changes) {
    text = unless_empty(change_table(*review.changes, most, Change::new_fallback)) +
           "Against the baseline, " + change_counts(*review.changes) + "\n";
  }
  return text + unless_empty(stale_waivers(review.run.summary));
}

std::string totals(const Json& summary) {
  const Json& compared = summary["comparisons"];
  const std::string caveat = text_of(summary["device_caveat"]);
  const auto invalid = summary["plan"].value("invalid_grid_points", Json(0));
  return fmt::format(
      "{} results were compared exactly and {} within a bound; {} had no known placement. "
      "{} of {} rules are covered.{}\n{}",
      compared["exact"].dump(), compared["bound"].dump(), compared["placement_unknown"].dump(),
      summary["rules"]["covered"].dump(), summary["rules"]["total"].dump(),
      invalid == 0 ? "" : fmt::format(" {} points of the grid gave no valid case.", invalid.dump()),
      caveat.empty() ? "" : printable(caveat) + "\n");
}

std::string subject_of(const Json& summary) {
  return text_of(summary["target"]) + " on " + text_of(summary["device"]);
}

}  // namespace

std::string Findings::headline() const {
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, std::string_view thing) {
    if (count > 0) {
      parts.push_back(counted(count, thing));
    }
  };
  if (compared_nothing(review.run.summary)) {
    parts.emplace_back("the run compared nothing");
  }
  add(review.failures(Standing::fresh), review.changes ? "new failure" : "failure");
  add(review.failures(Standing::changed), "failing changed case");
  if (review.changes) {
    add(std::ranges::count(*review.changes, Change::new_fallback, &Change::kind), "new fallback");
    add(std::ranges::count(*review.changes, Change::cycle_regression, &Change::kind),
        "slower case");
  }
  add(review.failures(Standing::known), "known failure");
  add(review.failures(Standing::waived), "waived failure");
  const std::string_view outcome = review.failed() ? "failed" : "passed";
  return parts.empty() ? std::string(outcome)
                       : fmt::format("{}: {}", outcome, fmt::join(parts, ", "));
}

Json Findings::describe_causes() const {
  Json list = Json::array();
  for (const Cause& cause : causes.list()) {
    list.push_back({{"standing", review.name_of(cause.standing)},
                    {"title", cause.title()},
                    {"failures", cause.failures},
                    {"example", cause.example}});
  }
  return list;
}

std::string terminal_summary(const Findings& findings) {
  const Json& summary = findings.review.run.summary;
  const auto write = [](auto heading, auto message, auto command) {
    return fmt::format("{}\n{}  {}\n\n", printable(heading),
                       message.empty() ? "" : "  " + printable(message) + "\n", command);
  };
  return fmt::format("{}\n{}{}{}{} {}\n", verdict_table(summary).plain(),
                     list_causes(findings, 10, write), remarks(findings.review, 5, &Table::plain),
                     totals(summary), printable(subject_of(summary)), findings.headline());
}

std::string markdown_summary(const Findings& findings) {
  const Json& summary = findings.review.run.summary;
  const Json& provenance = summary["provenance"];
  const auto write = [](auto heading, auto message, auto command) {
    return fmt::format("### {}\n\n> {}\n\n    {}\n\n", escape_markdown(heading),
                       escape_markdown("For example: " + message), command);
  };
  std::string text = fmt::format(
      "# {} {}\n\n{}\n{}{}{}\nSource: {} ({})\n\n", escape_markdown(subject_of(summary)),
      findings.headline(), totals(summary), list_causes(findings, 25, write),
      remarks(findings.review, 20, &Table::markdown), verdict_table(summary).markdown(),
      escape_markdown(provenance["source"]), escape_markdown(provenance["version"]));
  for (const Json& caveat : provenance["caveats"]) {
    text += fmt::format("- {}\n", escape_markdown(caveat));
  }
  return text;
}

std::string terminal_changes(const Changes& changes, size_t most) {
  return (changes.empty() ? "" : change_table(changes, most).plain() + "\n") +
         change_counts(changes);
}

std::string terminal_trend(const Findings& findings) {
  constexpr size_t most_failures = 50;
  const Trend& trend = findings.trend;
  Table nights{{{"night", "pass", "fallback", "fail", "new", "fixed"}}};
  for (const Night& night : trend.nights) {
    nights.rows.push_back({night.name()});
    for (const int64_t count : {night.counts.at("pass"), night.counts.at("fallback"),
                                night.counts.at("fail"), night.new_failures, night.fixes}) {
      nights.rows.back().push_back(std::to_string(count));
    }
  }
  std::multimap<size_t, std::string, std::greater<>> newest_first;
  findings.review.run.for_each_failure([&](const Json& failure) {
    newest_first.emplace(trend.failing_since.at(failure["id"]), failure["id"]);
  });
  Table failures{{{"failure", "first appeared"}}};
  for (const auto& [night, id] : newest_first) {
    if (failures.rows.size() > most_failures) {
      failures.rows.push_back(
          {fmt::format("and {} more", newest_first.size() - most_failures), ""});
      break;
    }
    failures.rows.push_back({id, trend.nights[night].name()});
  }
  return nights.plain() + "\n" + (newest_first.empty() ? "" : failures.plain() + "\n");
}

}  // namespace opsweep
