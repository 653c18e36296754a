#include "conformance/cases/graphs/assembly/pair.h"

#include <algorithm>

#include "conformance/cases/graphs/assembly/graph_knobs.h"

namespace opsweep {
namespace {

GraphKnobs role_knobs(const GraphSpec& graph, const std::string& role) {
  GraphKnobs changes;
  for (const auto& [name, word] : graph.knobs) {
    if (name.starts_with(role + ".")) {
      changes[name.substr(role.size() + 1)] = word;
    }
  }
  return changes;
}

const Row* row_keyed(const Target& target, const std::string& key) {
  const auto row = std::ranges::find(target.rows, key, &Row::key);
  return row == target.rows.end() ? nullptr : &*row;
}

/// A key may itself hold a plus.
std::pair<const Row*, const Row*> rows_of_pair(const Target& target, const std::string& name) {
  for (size_t plus = name.find('+'); plus != std::string::npos; plus = name.find('+', plus + 1)) {
    const Row* producer = row_keyed(target, name.substr(0, plus));
    const Row* consumer = row_keyed(target, name.substr(plus + 1));
    if (producer != nullptr && consumer != nullptr) {
      return {producer, consumer};
    }
  }
  throw InputError("target {} has no pair of rows '{}'", target.name, name);
}

/// Its data, where it also reads a condition.
std::optional<TensorType> main_input(const Palette& palette, const Draft& draft) {
  const TensorType usual = palette.tensor({});
  std::vector<std::string> names = open_inputs(draft, &usual);
  names = names.empty() ? open_inputs(draft) : names;
  return names.empty() ? std::nullopt : std::optional(draft.graph().value(names[0]).type);
}

}  // namespace

const std::map<std::string, Domain>& value_ranges() {
  static const std::map<std::string, Domain> ranges{{"positive", {1, 3}}, {"small", {-0.25, 0.25}}};
  return ranges;
}

void set_role_knobs(GraphKnobs& knobs, const std::string& role, const GraphKnobs& changes) {
  for (const auto& [name, word] : changes) {
    knobs[fmt::format("{}.{}", role, name)] = word;
  }
}

std::optional<Chain> Chain::open(Palette& palette, const Row& producer, const GraphSpec& graph,
                                 Assembler::Values values) {
  const Palette::Base* base = palette.base(producer);
  std::optional<TensorType> input =
      base == nullptr ? std::nullopt : main_input(palette, base->draft);
  if (!input) {
    return std::nullopt;
  }
  input->shape = input_shape_of(graph);
  Assembler assembler(palette, values);
  Addition first{base->setting.with(role_knobs(graph, "first")), {assembler.add_input(*input)}};
  if (const auto range = value_ranges().find(graph.word("values", ""));
      range != value_ranges().end()) {
    first.domain = range->second;
  }
  const std::optional<std::string> result = assembler.add(first);
  if (!result) {
    return std::nullopt;
  }
  const Chain chain{std::move(assembler), *result};
  if (!graph.knobs.contains("via")) {
    return chain;
  }
  const Row* via = row_keyed(palette.target(), graph.knobs.at("via"));
  return via == nullptr ? std::nullopt : chain.then(palette, *via, graph, "via");
}

std::optional<Chain> Chain::then(Palette& palette, const Row& row, const GraphSpec& graph,
                                 const std::string& role) const {
  const Palette::Base* base = palette.base_reading(row, assembler.type_of(result));
  if (base == nullptr) {
    return std::nullopt;
  }
  Assembler longer = assembler;
  const auto slot = static_cast<size_t>(role == "via" ? 0 : graph.number("slot", 0));
  const std::optional<std::string> next =
      longer.add({base->setting.with(role_knobs(graph, role)), {result}, slot});
  return next ? std::optional(Chain{std::move(longer), *next}) : std::nullopt;
}

GraphDraft draft_pair(const Target& target, const GraphSpec& graph) {
  const auto [producer, consumer] = rows_of_pair(target, graph.name);
  Palette palette(target, graph.type, opset_of(target, graph));
  std::optional<Chain> chain = Chain::open(palette, *producer, graph, Assembler::Values::none);
  chain = chain ? chain->then(palette, *consumer, graph, "second") : std::nullopt;
  if (!chain) {
    throw InputError("target {} has no pair {} with these parameters", target.name, graph.name);
  }
  return chain->assembler.finish();
}

}  // namespace opsweep
