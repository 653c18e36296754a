#include "conformance/runs/graphs/model_tally.h"

#include <algorithm>

#include "conformance/cases/cutting/model_cases.h"
#include "conformance/runs/graphs/graph_tally.h"
#include "core/text.h"

namespace opsweep {
namespace {

Suspect suspect_of(const Result& failure, ModelPart part) {
  Suspect suspect{.case_id = failure.id, .reason = failure.reason};
  if (failure.error) {
    suspect.error = failure.error->size;
  }
  if (const auto* alike = std::get_if<int64_t>(failure.parameter("alike"))) {
    suspect.alike = *alike;
  }
  if (part != ModelPart::whole) {
    suspect.nodes = nodes_named_in(parameter_text(failure, "cut"));
    suspect.operators = split_at(parameter_text(failure, "operators"), ',');
  }
  return suspect;
}

/// A part that fails in another way does not account for the larger's failure.
bool explains(const Suspect& smaller, const Suspect& larger) {
  const bool is_whole = larger.nodes.empty();
  const auto is_in_larger = [&](const std::string& node) {
    return std::ranges::count(larger.nodes, node) > 0;
  };
  return !smaller.nodes.empty() && smaller.reason == larger.reason &&
         (is_whole || (smaller.nodes.size() < larger.nodes.size() &&
                       std::ranges::all_of(smaller.nodes, is_in_larger)));
}

}  // namespace

void ModelTally::add(const Result& result) {
  if (result.op != graphs_name || parameter_text(result, "source") != model_source_name) {
    return;
  }
  const ModelPart part =
      parse_model_part(parameter_text(result, "part")).value_or(ModelPart::whole);
  const std::array counts{&verdicts_.layers, &verdicts_.blocks, &verdicts_.whole};
  ++(*counts.at(static_cast<size_t>(part)))[result.verdict];
  if (result.failed()) {
    failures_.push_back(suspect_of(result, part));
  } else if (part == ModelPart::layer && result.reason == Reason::weak) {
    const Suspect layer = suspect_of(result, part);
    verdicts_.weak_layers.push_back(
        fmt::format("{} ({})", fmt::join(layer.nodes, ", "), fmt::join(layer.operators, ", ")));
  }
}

std::optional<ModelVerdicts> ModelTally::verdicts() const {
  if (verdicts_.layers.total() + verdicts_.blocks.total() + verdicts_.whole.total() == 0) {
    return std::nullopt;
  }
  ModelVerdicts verdicts = verdicts_;
  for (const Suspect& failure : failures_) {
    if (std::ranges::none_of(failures_, [&](auto& other) { return explains(other, failure); })) {
      verdicts.suspects.push_back(failure);
    }
  }
  return verdicts;
}

}  // namespace opsweep
