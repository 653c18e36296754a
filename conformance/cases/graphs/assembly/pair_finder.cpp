#include "conformance/cases/graphs/assembly/pair_finder.h"

#include "conformance/cases/graphs/assembly/graph_knobs.h"
#include "conformance/cases/graphs/graph_source.h"

namespace opsweep {
namespace {

constexpr auto trial = Assembler::Values::trial;
constexpr double largest_cost = 3e4;

/// No change, and then each word of each choice.
std::vector<GraphKnobs> single_choices(const Palette::Base& base) {
  std::vector<GraphKnobs> choices(1);
  const Knobs& knobs = base.setting.space->knobs();
  for (size_t i = CaseSpace::common_knobs; i < knobs.size(); ++i) {
    for (const std::string& word : knobs[i].choices) {
      if (base.draft.read_knobs()[i]) {
        choices.push_back({{knobs[i].name, word}});
      }
    }
  }
  return choices;
}

}  // namespace

PairFinder::PairFinder(const Target& target, const CaseType& type, int opset,
                       const std::vector<int>& opsets)
    : palette_(target, type, opset), plain_{.source = "pair", .type = type} {
  set_opset(plain_.knobs, opset, opsets);
}

std::optional<GraphSpec> PairFinder::find(const Row& producer, const Row& consumer) {
  std::optional<GraphSpec> found;
  for (size_t i = 0; const Opening* opening = opening_of(producer, i); ++i) {
    if (found && opening->graph.knobs.contains("via")) {
      break;
    }
    const Chain& start = opening->chain;
    const std::optional<Chain> pair = start.then(palette_, consumer, opening->graph, "second");
    if (!pair) {
      continue;
    }
    const Palette::Base* base =
        palette_.base_reading(consumer, start.assembler.type_of(start.result));
    const bool is_best = pair->assembler.placement_of(pair->result) == base->documented;
    if (!found || is_best) {
      found = opening->graph;
      found->name = producer.key + "+" + consumer.key;
    }
    if (is_best) {
      break;
    }
  }
  return found;
}

std::optional<GraphSpec> PairFinder::varied(GraphSpec graph, const Row& producer,
                                            const Row& consumer, Random& random) {
  constexpr double chance_of_second_input = 0.3;
  const auto changes = [&](const Palette::Base& base) {
    return base.setting.random_changes(static_cast<int>(random.integer(1, 2)), random);
  };
  set_role_knobs(graph.knobs, "first", changes(*palette_.base(producer)));
  const std::optional<Chain> start = Chain::open(palette_, producer, graph, trial);
  const TensorType* result = start ? &start->assembler.type_of(start->result) : nullptr;
  const Palette::Base* base = start ? palette_.base_reading(consumer, *result) : nullptr;
  if (base == nullptr) {
    return std::nullopt;
  }
  set_role_knobs(graph.knobs, "second", changes(*base));
  if (open_inputs(base->draft, result).size() > 1 && random.chance(chance_of_second_input)) {
    graph.knobs.emplace("slot", "1");
  }
  const std::optional<Chain> pair = start->then(palette_, consumer, graph, "second");
  return pair && cost_of_graph(pair->assembler.graph()) <= largest_cost ? std::optional(graph)
                                                                        : std::nullopt;
}

std::vector<GraphSpec> PairFinder::direct_ways(const Row& producer) {
  const Palette::Base* base = palette_.base(producer);
  const std::vector<std::string> inputs =
      base == nullptr ? std::vector<std::string>() : open_inputs(base->draft);
  if (inputs.empty()) {
    return {};
  }
  // Images, of which the second has channels for blocks; tokens; rows; a volume; its own.
  std::vector<GraphSpec> ways;
  for (const Shape& shape : {usual_graph_input, Shape{2, 16, 8, 16}, Shape{2, 6, 12}, Shape{6, 12},
                             Shape{1, 4, 5, 6, 8}, base->draft.shape_of(inputs[0])}) {
    set_input_shape(ways.emplace_back(plain_).knobs, shape);
  }
  return ways;
}

/// Knobs with which a row that only moves data takes the result to each other rank.
const std::vector<GraphKnobs>& PairFinder::glue_for(const Chain& chain) {
  const TensorType& type = chain.assembler.type_of(chain.result);
  const auto [entry, is_new] = glue_.try_emplace({type.dtype, type.shape.size()});
  if (!is_new) {
    return entry->second;
  }
  // It must not depend on which producer asked first.
  Shape shape(type.shape.size(), 4);
  Assembler assembler(palette_, Assembler::Values::none);
  const std::string input = assembler.add_input({type.dtype, shape, type.quantisation});
  const Chain start{assembler, input};
  std::set<size_t> ranks{shape.size()};
  for (const Row* row : palette_.rows()) {
    const Palette::Base* base = find_operator(row->op).effect == Effect::moves
                                    ? palette_.base_reading(*row, type)
                                    : nullptr;
    if (base == nullptr || base->draft.sources().size() != 1) {
      continue;
    }
    for (const GraphKnobs& changes : single_choices(*base)) {
      GraphSpec graph{.knobs = {{"via", row->key}}};
      set_role_knobs(graph.knobs, "via", changes);
      const std::optional<Chain> moved = start.then(palette_, *row, graph, "via");
      const Shape* result = moved ? &moved->assembler.type_of(moved->result).shape : nullptr;
      if (moved && element_count(*result) == element_count(shape) &&
          ranks.insert(result->size()).second) {
        entry->second.push_back(graph.knobs);
      }
    }
  }
  return entry->second;
}

/// Other values for each shape that worked, and then glue after the first.
void PairFinder::add_detours(Openings& openings) {
  openings.has_detours = true;
  for (const Opening& direct : openings.found) {
    for (const auto& [word, domain] : value_ranges()) {
      openings.untried.emplace_back(direct.graph).knobs["values"] = word;
    }
  }
  if (!openings.found.empty()) {
    for (const GraphKnobs& glue : glue_for(openings.found[0].chain)) {
      openings.untried.emplace_back(openings.found[0].graph).knobs.insert(glue.begin(), glue.end());
    }
  }
}

const PairFinder::Opening* PairFinder::opening_of(const Row& producer, size_t place) {
  const auto [entry, is_new] = openings_.try_emplace(&producer);
  Openings& openings = entry->second;
  if (is_new) {
    openings.untried = direct_ways(producer);
  }
  while (place >= openings.found.size()) {
    if (openings.next == openings.untried.size() && !openings.has_detours) {
      add_detours(openings);
    }
    if (openings.next == openings.untried.size()) {
      return nullptr;
    }
    const GraphSpec& graph = openings.untried[openings.next++];
    if (std::optional<Chain> chain = Chain::open(palette_, producer, graph, trial);
        chain && chain->assembler.is_readable(chain->result)) {
      openings.found.push_back({graph, std::move(*chain)});
    }
  }
  return &openings.found[place];
}

}  // namespace opsweep
