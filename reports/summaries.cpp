#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "conformance/runs/excerpt.h"
#include "conformance/runs/headline.h"
#include "reports/error_table.h"
#include "reports/graphs/coverage_lines.h"
#include "reports/graphs/model_lines.h"
#include "reports/reports.h"
#include "reports/table.h"
#include "reports/writers.h"

namespace opsweep {
namespace {

std::string counted(int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string spaced(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

Table verdict_table(const Summary& summary, const std::vector<OperatorCounts>& operators) {
  Table table{{{"operator"}}};
  for (const Verdict verdict : all_verdicts) {
    table.rows[0].emplace_back(name_of(verdict));
  }
  const auto add_row = [&](const std::string& name, const VerdictCounts& counts) {
    table.rows.push_back({name});
    for (const Verdict verdict : all_verdicts) {
      table.rows.back().push_back(std::to_string(counts[verdict]));
    }
  };
  for (const auto& [name, counts] : operators) {
    add_row(name, counts);
  }
  add_row("total", summary.counts);
  return table;
}

/// The counts of a few operators fit a screen. Of many, only those that fail are worth it.
std::string terminal_verdicts(const Summary& summary) {
  constexpr size_t most_rows = 20;
  if (summary.operators.size() <= most_rows) {
    return verdict_table(summary, summary.operators).plain() + '\n';
  }
  std::vector<OperatorCounts> failing = summary.operators;
  const auto failures_in = [](const OperatorCounts& op) { return op.counts[Verdict::fail]; };
  std::erase_if(failing, [&](const OperatorCounts& op) { return failures_in(op) == 0; });
  if (failing.empty()) {
    return {};
  }
  std::ranges::stable_sort(failing, std::greater(), failures_in);
  failing.resize(std::min(failing.size(), most_rows));
  const Table table = verdict_table(summary, failing);
  return table.plain() + "These operators fail most. summary.md has the counts of all.\n\n";
}

std::string opening_line(const Summary& summary) {
  std::vector<std::string> counts;
  for (const Verdict verdict : all_verdicts) {
    counts.push_back(fmt::format("{} {}", summary.counts[verdict], name_of(verdict)));
  }
  return fmt::format("{}: {}.\n\n", printable(summary.subject()), fmt::join(counts, ", "));
}

/// `write` is given each cause's heading, its example's message and the command that replays it.
template <class Write>
std::string list_causes(const Findings& findings, size_t most, Write write) {
  const std::vector<Cause>& causes = findings.causes.list();
  std::string text;
  for (size_t i = 0; i < std::min(most, causes.size()); ++i) {
    const Cause& cause = causes[i];
    text += write(
        fmt::format("{} {}: {}", cause.failures,
                    spaced(std::string(findings.review.name_of(cause.standing))), cause.title),
        shortened(first_line(cause.message), 300),
        printable(replay_command(findings.review.run, cause.example)));
  }
  return causes.size() > most ? text + fmt::format("The report has {} more.\n\n",
                                                   counted(causes.size() - most, "cause"))
                              : text;
}

Table change_table(const Changes& changes, size_t most, Change::Kind from = Change::new_failure) {
  Table table{{{"change", "case", "before", "after"}}};
  std::map<Change::Kind, size_t> listed;
  for (const Change& change : changes) {
    if (change.kind >= from && listed[change.kind]++ < most) {
      table.rows.push_back({Change::list_names.at(change.kind), change.id,
                            text_of_state(change.before), text_of_state(change.after)});
    }
  }
  return table;
}

std::string change_counts(const Changes& changes) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : count_changes(changes)) {
    parts.push_back(fmt::format("{}: {}", spaced(name), count));
  }
  std::string text = fmt::format("{}.\n", fmt::join(parts, ", "));
  const auto unexcused = std::ranges::count_if(
      changes, [](auto& change) { return change.kind == Change::changed && change.fails_anew(); });
  if (unexcused > 0) {
    text += fmt::format("Of the changed cases, {} did not fail before and now do.\n", unexcused);
  }
  if (const auto skipped = std::ranges::count_if(changes, &Change::is_newly_skipped); skipped > 0) {
    text += fmt::format("Of the vanished cases, the device now skips {}.\n", skipped);
  }
  return text;
}

Table waiver_table(const Waivers& waivers) {
  Table table{{{"stale or exceeded waiver", "because", "its reason"}}};
  for (const Waiver& waiver : waivers) {
    if (const std::string remark = waiver.remark(); !remark.empty()) {
      table.rows.push_back({waiver.pattern, remark, waiver.reason});
    }
  }
  return table;
}

/// How large the errors are, what changed and which waivers need a look, each table as `spell`
/// gives it.
std::string remarks(const Findings& findings, size_t most, std::string (Table::*spell)() const) {
  const Review& review = findings.review;
  const auto unless_empty = [&](const Table& table) {
    return table.rows.size() > 1 ? (table.*spell)() + "\n" : "";
  };
  std::string text = unless_empty(error_table(findings.summary, 2 * most));
  if (review.baseline) {
    const Changes& changes = review.baseline->changes;
    text += unless_empty(change_table(changes, most, Change::worsened)) + "Against the baseline, " +
            change_counts(changes) + "\n";
  }
  return text + unless_empty(waiver_table(review.waivers));
}

std::string totals(const Review& review) {
  const Summary& summary = review.run.summary;
  const ComparisonCounts& compared = summary.comparisons;
  const Tally& tally = review.tally();
  std::string text = fmt::format(
      "{} results were compared exactly and {} within a bound; {} had no known placement. "
      "{} of {} rules are covered.",
      compared.exact, compared.bound, compared.placement_unknown, summary.rules.covered,
      summary.rules.total);
  if (const int64_t invalid = summary.plan.invalid_grid_points; invalid != 0) {
    text += fmt::format(" {} points of the grid gave no valid case.", invalid);
  }
  return text + fmt::format(
                    "\n{} of {} everyday layers ran. Cases skipped by the device: {}. "
                    "Weak cases, which are no evidence: {}.\n",
                    tally.everyday_compared, tally.everyday, tally.skipped_by_device, tally.weak);
}

/// A line for each, as `spell` gives it.
std::string caveat_lines(const Review& review, std::string (*spell)(const std::string&)) {
  std::string text;
  for (const std::string& caveat : caveats_of(review)) {
    text += spell(caveat) + "\n";
  }
  return text;
}

/// Keeps the lines of a traceback.
std::string terminal_lines(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(printable(line));
  }
  return fmt::format("{}", fmt::join(lines, "\n  "));
}

}  // namespace

std::string replay_opening(const StoredRun& run) {
  // A bench cannot be started from here, so its case is shown on the reference.
  const bool is_bench = run.summary.device.kind() == "bench";
  return is_bench ? "opsweep replay --device reference" : "opsweep replay";
}

std::string replay_command(const StoredRun& run, const std::string& id) {
  const std::string folder = std::filesystem::absolute(run.folder).lexically_normal();
  return fmt::format("{} {}{} {}", replay_opening(run), id.starts_with('-') ? "-- " : "",
                     shell_word(folder), shell_word(id));
}

std::string text_of_state(const std::optional<CaseState>& state) {
  return state ? state->text() : "absent";
}

std::vector<std::string> caveats_of(const Review& review) {
  const Summary& summary = review.run.summary;
  std::vector<std::string> caveats;
  if (!summary.device_caveat.empty()) {
    caveats.push_back(summary.device_caveat);
  }
  if (!summary.tolerance.empty()) {
    caveats.push_back(tolerance_line(summary));
  }
  if (const int64_t cases = review.tally().judged_on_placement; cases > 0) {
    caveats.push_back(fmt::format(
        "The device computes no values. {} cases were judged by where it placed them, and say "
        "nothing of its arithmetic.",
        cases));
  }
  if (review.baseline) {
    for (const RunDifference& difference : review.baseline->differences) {
      caveats.push_back(fmt::format("The baseline differs: {}.", difference.text));
    }
  }
  if (summary.mixed) {
    caveats.push_back(fmt::format("The results are mixed. Devices: {}. Labels: {}.",
                                  to_text(summary.mixed->descriptions),
                                  to_text(summary.mixed->labels)));
  }
  for (const std::string& error : summary.close_errors) {
    caveats.push_back("The device did not close cleanly: " + error);
  }
  if (!summary.interruptions.empty()) {
    const Interruption& first = summary.interruptions.front();
    caveats.push_back(fmt::format(
        "Cases that lost the link to the device at their first run: {}. summary.json lists them. "
        "The first, {}: {}",
        summary.interruptions.size(), first.case_id, first.message));
  }
  if (summary.left) {
    const std::vector<std::string>& untried = summary.left->operators;
    caveats.push_back(fmt::format(
        "The budget left {} cases{}{}. The same command with --resume goes on with them.",
        summary.left->cases, untried.empty() ? "" : ", among them all of ",
        fmt::join(untried, ", ")));
  }
  return caveats;
}

std::string terminal_status(const Review& review) {
  return fmt::format("{}{} {}\n", caveat_lines(review, terminal_lines),
                     printable(review.run.summary.subject()), headline_of(review));
}

std::string terminal_summary(const Findings& findings) {
  const Summary& summary = findings.review.run.summary;
  const auto write = [](auto heading, auto message, auto command) {
    return fmt::format("{}\n{}  {}\n\n", printable(heading),
                       message.empty() ? "" : "  " + printable(message) + "\n", command);
  };
  return opening_line(summary) + list_causes(findings, 10, write) + terminal_verdicts(summary) +
         remarks(findings, 5, &Table::plain) + terminal_graphs(summary) + totals(findings.review) +
         terminal_model(summary) + terminal_status(findings.review);
}

std::string markdown_summary(const Findings& findings) {
  const Summary& summary = findings.review.run.summary;
  const Provenance& provenance = summary.provenance;
  const auto write = [](auto heading, auto message, auto command) {
    return fmt::format("### {}\n\n> {}\n\n    {}\n\n", escape_markdown(heading),
                       escape_markdown("For example: " + message), command);
  };
  std::string text = fmt::format(
      "# {} {}\n\n{}{}\n{}{}{}{}\n{}Source: {} ({})\n\n", escape_markdown(summary.subject()),
      headline_of(findings.review), totals(findings.review),
      caveat_lines(findings.review, escape_markdown), markdown_model(summary),
      list_causes(findings, 25, write), remarks(findings, 20, &Table::markdown),
      verdict_table(summary, summary.operators).markdown(), markdown_graphs(summary),
      escape_markdown(provenance.source), escape_markdown(provenance.version));
  for (const std::string& caveat : provenance.caveats) {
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
  Table nights{{{"night", "status", "pass", "fallback", "fail", "new", "fixed"}}};
  for (const Night& night : trend.nights) {
    nights.rows.push_back({night.name(), night.failed ? "failed" : "passed"});
    for (const int64_t count : {night.counts[Verdict::pass], night.counts[Verdict::fallback],
                                night.counts[Verdict::fail], night.new_failures, night.fixes}) {
      nights.rows.back().push_back(std::to_string(count));
    }
  }
  std::multimap<size_t, std::string, std::greater<>> newest_first;
  findings.review.run.for_each_failure([&](const Result& failure) {
    newest_first.emplace(trend.failing_since(failure.id), failure.id);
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
  return nights.plain() + "\n" + (newest_first.empty() ? "" : failures.plain() + "\n") +
         terminal_status(findings.review);
}

}  // namespace opsweep
