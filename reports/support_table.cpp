#include "reports/support_table.h"

#include <algorithm>

#include "conformance/targets/listing.h"
#include "reports/table.h"

namespace opsweep {
namespace {

using Lines = std::vector<std::string>;

/// An entry that shares its name with another says which nodes are its own.
std::string label_of(const Row& row) {
  if (!row.matches) {
    return row.name;
  }
  return fmt::format("{} ({}where {})", row.name,
                     row.op == row.name ? "" : public_name(row.op) + " ", row.matches->text());
}

std::string markdown_cell(const Lines& lines) {
  Lines escaped;
  std::ranges::transform(lines, std::back_inserter(escaped), escape_markdown);
  return fmt::format(" {} |", fmt::join(escaped, "<br>"));
}

Lines limits_of(const std::optional<Column>& column) {
  if (!column) {
    return {"no"};
  }
  Lines lines;
  if (column->folded) {
    lines.emplace_back("folded");
  }
  for (const Rule& rule : column->rules) {
    lines.push_back(fmt::format("{}: {}", rule.name, rule.text()));
  }
  return lines.empty() ? Lines{"yes"} : lines;
}

Lines notes_of(const Row& row) {
  Lines lines;
  if (!row.note.empty()) {
    lines.push_back(row.note);
  }
  for (const Rule* rule : rules_of(row)) {
    if (!rule->note.empty()) {
      lines.push_back(fmt::format("{}: {}", rule->name, rule->note));
    }
  }
  return lines;
}

}  // namespace

std::string plain_support_table(const Target& target) {
  Table table{{{"operator", "at best", "rule", "limit"}}};
  for (const Row& row : target.rows) {
    table.rows.push_back({row.name, std::string(documented_name(row.best())), "", ""});
    if (row.matches) {
      table.rows.back()[2] = fmt::format("({})", row.key);
      table.rows.back()[3] = fmt::format("{} where {}", public_name(row.op), row.matches->text());
    }
    for (const Rule* rule : rules_of(row)) {
      table.rows.push_back({"", "", rule->name, rule->text()});
    }
  }
  return table.plain();
}

std::string markdown_support_table(const Target& target) {
  std::string page =
      fmt::format("# {}\n\n", escape_markdown(target.title.empty() ? target.name : target.title));
  Lines preface{target.source, target.version};
  preface.insert(preface.end(), target.caveats.begin(), target.caveats.end());
  if (!target.tolerance.empty()) {
    preface.push_back(fmt::format("Tolerance: {}.", spell(target.tolerance)));
  }
  std::erase(preface, "");
  for (const std::string& line : preface) {
    page += fmt::format("- {}\n{}", escape_markdown(line), &line == &preface.back() ? "\n" : "");
  }
  const bool falls_back = !target.fallback.empty();
  page += fmt::format("| Operator | At best |{}{} Notes |\n|---|---|---|---|{}\n",
                      markdown_cell({target.backend}),
                      falls_back ? markdown_cell({target.fallback}) : "", falls_back ? "---|" : "");
  for (const Row& row : target.rows) {
    page += fmt::format("|{} {} |{}{}{}\n", markdown_cell({label_of(row)}),
                        documented_name(row.best()), markdown_cell(limits_of(row.backend)),
                        falls_back ? markdown_cell(limits_of(row.fallback)) : "",
                        markdown_cell(notes_of(row)));
  }
  return page;
}

}  // namespace opsweep
