#include "reports/graphs/coverage_lines.h"

#include <fmt/ranges.h>

#include "reports/table.h"

namespace opsweep {
namespace {

using GraphList = std::vector<GraphCounts>;

/// A graph whose cases were all skipped or withheld is no evidence.
bool gave_evidence(const VerdictCounts& counts) {
  return counts.total() > counts[Verdict::skipped];
}

/// "Pairs: 88 of 90 ran. Failing: Conv+Relu."
std::string coverage_line(std::string_view title, const GraphList& graphs) {
  constexpr size_t most_named = 6;
  if (graphs.empty()) {
    return "";
  }
  int64_t ran = 0;
  std::vector<std::string> failing;
  for (const auto& [name, counts] : graphs) {
    ran += gave_evidence(counts) ? 1 : 0;
    if (counts[Verdict::fail] > 0) {
      failing.push_back(name);
    }
  }
  std::string line = fmt::format("{}: {} of {} ran.", title, ran, graphs.size());
  if (failing.size() > most_named) {
    const size_t more = failing.size() - most_named;
    failing.resize(most_named);
    failing.back() += fmt::format(" and {} more", more);
  }
  return failing.empty() ? line : fmt::format("{} Failing: {}.", line, fmt::join(failing, ", "));
}

std::vector<std::string> coverage_lines(const GraphCoverage& graphs) {
  GraphList patterns;
  GraphList near_misses;
  for (const PatternCounts& pattern : graphs.patterns) {
    if (pattern.counts.total() > 0) {
      patterns.push_back({pattern.name, pattern.counts});
    }
    for (const auto& [kind, counts] : pattern.near_misses) {
      near_misses.push_back({fmt::format("{} ({})", pattern.name, kind), counts});
    }
  }
  GraphList pairs;
  for (const auto& [producer, consumer, counts] : graphs.pairs) {
    pairs.push_back({fmt::format("{}+{}", producer, consumer), counts});
  }
  std::vector<std::string> lines{
      coverage_line("Patterns", patterns), coverage_line("Near misses", near_misses),
      coverage_line("Pairs", pairs), coverage_line("Shapes of graph", graphs.shapes)};
  std::erase(lines, "");
  if (graphs.random.total() > 0) {
    lines.push_back(fmt::format("Random graphs: {}.", spell_counts(graphs.random)));
  }
  return lines;
}

Table pattern_table(const GraphCoverage& graphs) {
  Table table{{{"pattern", "its cases", "near misses"}}};
  for (const PatternCounts& pattern : graphs.patterns) {
    std::vector<std::string> misses;
    for (const auto& [kind, counts] : pattern.near_misses) {
      misses.push_back(fmt::format("{}: {}", kind, spell_counts(counts)));
    }
    table.rows.push_back(
        {pattern.name, spell_counts(pattern.counts), fmt::format("{}", fmt::join(misses, "; "))});
  }
  return table;
}

/// The page has the whole matrix, which is too wide for text.
Table pair_table(const GraphCoverage& graphs) {
  std::map<std::string, std::array<std::vector<std::string>, 3>> by_producer;
  enum Column { failing, right, not_run };
  for (const auto& [producer, consumer, counts] : graphs.pairs) {
    const Column unless_failing = gave_evidence(counts) ? right : not_run;
    by_producer[producer]
        .at(counts[Verdict::fail] > 0 ? failing : unless_failing)
        .push_back(consumer);
  }
  Table table{{{"producer", "fails into", "ran into", "skipped into"}}};
  for (const auto& [producer, columns] : by_producer) {
    table.rows.push_back({producer});
    for (const std::vector<std::string>& consumers : columns) {
      table.rows.back().push_back(fmt::format("{}", fmt::join(consumers, ", ")));
    }
  }
  return table;
}

Table shape_table(const GraphCoverage& graphs) {
  Table table{{{"shape of graph", "its cases"}}};
  for (const auto& [name, counts] : graphs.shapes) {
    table.rows.push_back({name, spell_counts(counts)});
  }
  return table;
}

}  // namespace

std::string spell_counts(const VerdictCounts& counts) {
  std::vector<std::string> parts;
  for (const Verdict verdict : all_verdicts) {
    if (counts[verdict] > 0) {
      parts.push_back(fmt::format("{} {}", counts[verdict], name_of(verdict)));
    }
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string terminal_graphs(const Summary& summary) {
  std::string text;
  for (const std::string& line : coverage_lines(summary.graphs.value_or(GraphCoverage()))) {
    text += printable(line) + "\n";
  }
  return text;
}

std::string markdown_graphs(const Summary& summary) {
  if (!summary.graphs) {
    return "";
  }
  const GraphCoverage& graphs = *summary.graphs;
  std::string text = "## Graphs\n\n";
  for (const std::string& line : coverage_lines(graphs)) {
    text += fmt::format("- {}\n", escape_markdown(line));
  }
  for (const Table& table : {pattern_table(graphs), pair_table(graphs), shape_table(graphs)}) {
    if (table.rows.size() > 1) {
      text += "\n" + table.markdown();
    }
  }
  return text + "\n";
}

}  // namespace opsweep
