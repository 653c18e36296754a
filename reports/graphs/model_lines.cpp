#include "reports/graphs/model_lines.h"

#include <fmt/ranges.h>

#include "reports/graphs/coverage_lines.h"
#include "reports/table.h"

namespace opsweep {
namespace {

constexpr size_t most_untested_lines = 10;

std::string nodes_of_suspect(const Suspect& suspect) {
  if (suspect.nodes.empty()) {
    return "the whole model";
  }
  const std::string nodes = fmt::format("{}", fmt::join(suspect.nodes, ", "));
  return suspect.alike == 0 ? nodes : fmt::format("{} and {} alike", nodes, suspect.alike);
}

Table suspect_table(const ModelVerdicts& model, size_t most) {
  Table table{{{"what fails", "operators", "reason", "error"}}};
  for (const Suspect& suspect : model.suspects) {
    if (table.rows.size() > most) {
      table.rows.push_back({fmt::format("and {} more", model.suspects.size() - most), "", "", ""});
      break;
    }
    table.rows.push_back({nodes_of_suspect(suspect),
                          fmt::format("{}", fmt::join(suspect.operators, ", ")),
                          std::string(name_of(suspect.reason)),
                          suspect.error ? fmt::format("{:.3g}%", 100 * *suspect.error) : ""});
  }
  return table;
}

std::vector<std::string> account_of_model(const Summary& summary) {
  std::vector<std::string> lines = sentences_of(summary.model_notes.value_or(ModelNotes()));
  const ModelVerdicts& model = summary.model.value();
  lines.push_back(fmt::format("Layers: {}. Blocks: {}. The whole: {}.", spell_counts(model.layers),
                              spell_counts(model.blocks), spell_counts(model.whole)));
  return lines;
}

std::string failures_in_words(const ModelVerdicts& model) {
  if (model.suspects.empty()) {
    return "No case of the model fails.";
  }
  const Suspect& first = model.suspects.front();
  if (first.nodes.empty()) {
    return "Only the whole model fails. Replay it with --shrink to find the nodes.";
  }
  if (model.layers[Verdict::fail] == 0) {
    return fmt::format(
        "No layer's case fails. The first failing block is {}. Replay it with --shrink "
        "to find the nodes.",
        nodes_of_suspect(first));
  }
  return fmt::format("The {} failing layer is {} ({}).",
                     model.layers[Verdict::fail] == 1 ? "only" : "first",
                     fmt::join(first.nodes, ", "), fmt::join(first.operators, ", "));
}

std::string printable_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += printable(line) + "\n";
  }
  return text;
}

}  // namespace

std::vector<std::string> sentences_of(const ModelNotes& notes) {
  std::vector<std::string> lines;
  for (const auto& [name, op, reason] : notes.untested) {
    if (lines.size() == most_untested_lines) {
      lines.push_back(
          fmt::format("{} more nodes are not tested.", notes.untested.size() - lines.size()));
      break;
    }
    lines.push_back(fmt::format("{} ({}) is not tested: {}.", name, op, reason));
  }
  lines.insert(lines.end(), notes.notes.begin(), notes.notes.end());
  return lines;
}

std::string terminal_notes(const std::optional<ModelNotes>& notes) {
  return notes ? printable_lines(sentences_of(*notes)) : "";
}

std::string answer_of(const Summary& summary) {
  const ModelVerdicts& model = summary.model.value();
  const bool is_partial = !summary.selection.ops.empty() || !summary.selection.filter.empty() ||
                          summary.shard.count > 1 || summary.left;
  std::string answer = is_partial ? "Only some of the model's cases ran. " : "";
  if (const std::vector<std::string>& weak = model.weak_layers; !weak.empty()) {
    const size_t named = std::min(weak.size(), most_untested_lines);
    answer += fmt::format("The data are too weak to judge {}{}: try another --input or --seed. ",
                          fmt::join(std::span(weak).first(named), ", "),
                          named < weak.size() ? " and more" : "");
  }
  return answer + failures_in_words(model);
}

std::string terminal_model(const Summary& summary) {
  if (!summary.model) {
    return "";
  }
  const ModelVerdicts& model = *summary.model;
  return fmt::format("\n{}{}{}\n", printable_lines(account_of_model(summary)),
                     model.suspects.empty() ? "" : "\n" + suspect_table(model, 12).plain() + "\n",
                     printable(answer_of(summary)));
}

std::string markdown_model(const Summary& summary) {
  if (!summary.model) {
    return "";
  }
  const ModelVerdicts& model = *summary.model;
  std::string text = fmt::format("## The model\n\n{}\n\n", escape_markdown(answer_of(summary)));
  if (!model.suspects.empty()) {
    text += suspect_table(model, 50).markdown() + "\n";
  }
  for (const std::string& line : account_of_model(summary)) {
    text += fmt::format("- {}\n", escape_markdown(line));
  }
  return text + "\n";
}

}  // namespace opsweep
