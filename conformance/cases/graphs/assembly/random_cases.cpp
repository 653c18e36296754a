// Random graphs. Each is named by its number, and has up to `nodes` nodes.

#include <algorithm>
#include <array>

#include "conformance/cases/graphs/assembly/graph_knobs.h"
#include "conformance/cases/graphs/assembly/grower.h"
#include "conformance/cases/graphs/graph_source.h"

namespace opsweep {
namespace {

constexpr int64_t fewest_nodes = 3;
constexpr int64_t most_nodes = 30;

// The chances, for each node.
constexpr double goes_on_from_the_last = 0.65;
constexpr double joins_two = 0.3;
constexpr double has_weights = 0.25;
constexpr double only_moves = 0.2;
/// Joins need tensors of one shape.
constexpr double keeps_its_shape = 0.4;
constexpr double may_fall_back = 0.1;
constexpr double is_also_an_output = 0.1;

class RandomGraph {
 public:
  RandomGraph(const Target& target, const GraphSpec& graph)
      : grower_(target, graph), random_(grower_.random()) {
    // Each rounding of a narrow type takes a visible share of the range, so its graphs grow wide.
    constexpr int deepest_narrow = 5;
    constexpr int deepest_wide = 12;
    deepest_ = size_of(graph.type.dtype) < 4 ? deepest_narrow : deepest_wide;
    tensors_.push_back({grower_.add_input(), 0});
  }

  GraphDraft grow(int64_t nodes) && {
    const Graph& graph = grower_.assembler().graph();
    for (int64_t tried = 0; tried < 2 * nodes && std::ssize(graph.nodes) < nodes; ++tried) {
      add_node();
    }
    if (graph.nodes.size() < 2 || std::ssize(graph.nodes) > most_nodes) {
      throw InputError("the rows gave no random graph of {} nodes", nodes);
    }
    return grower_.finish();
  }

 private:
  struct Readable {
    std::string name;
    /// The most nodes that compute on a path to it.
    int depth;
  };

  const Readable& draw_feed() {
    return random_.chance(goes_on_from_the_last) ? tensors_.back() : random_.pick(tensors_);
  }

  std::vector<Readable> partners_of(const Readable& first) const {
    const Assembler& assembler = grower_.assembler();
    std::vector<Readable> partners;
    std::ranges::copy_if(tensors_, std::back_inserter(partners), [&](const Readable& other) {
      return other.name != first.name &&
             assembler.type_of(other.name).shape == assembler.type_of(first.name).shape;
    });
    return partners;
  }

  void add_node() {
    const Readable first = draw_feed();
    int depth = first.depth;
    Wish wish{{first.name}};
    if (const std::vector<Readable> partners = partners_of(first);
        !partners.empty() && random_.chance(joins_two)) {
      const Readable& second = random_.pick(partners);
      wish.feeds.push_back(second.name);
      depth = std::max(depth, second.depth);
    } else if (random_.chance(has_weights)) {
      wish.role = Wish::Role::product;
    } else if (random_.chance(only_moves)) {
      wish.role = Wish::Role::movement;
    }
    wish.keeps_shape = random_.chance(keeps_its_shape);
    if (random_.chance(may_fall_back)) {
      wish.placement.reset();
    }
    const std::optional<std::string> result = grower_.try_to_grow(wish);
    if (!result) {
      return;
    }
    const Operator& op = find_operator(grower_.assembler().graph().producer(*result)->op);
    depth += op.effect == Effect::computes ? 1 : 0;
    if (depth < deepest_) {
      tensors_.push_back({*result, depth});
    }
    if (random_.chance(is_also_an_output)) {
      grower_.expose(*result);
    }
  }

  Grower grower_;
  Random& random_;
  int deepest_;
  std::vector<Readable> tensors_;
};

GraphDraft draft_random(const Target& target, const GraphSpec& graph, uint64_t /*seed*/) {
  const int64_t nodes = graph.number("nodes", fewest_nodes);
  if (nodes < fewest_nodes || nodes > most_nodes) {
    throw InputError("a random graph has {} to {} nodes, not {}", fewest_nodes, most_nodes, nodes);
  }
  return RandomGraph(target, graph).grow(nodes);
}

std::vector<CaseSpec> plan_random(const Target& target, const Selection& selection) {
  // By level, for each type.
  constexpr std::array counts{3, 56, 560};
  // It shares no factor with the number of sizes, so every size has its turn, the largest first.
  constexpr int64_t size_step = 11;
  const std::vector<int> opsets = graph_opsets(target);
  std::vector<CaseSpec> cases;
  for (const CaseType& type : graph_types(target)) {
    for (int number = 0; number < counts.at(static_cast<size_t>(selection.level)); ++number) {
      GraphSpec graph = grown_spec("random", std::to_string(number), type, selection);
      graph.knobs["nodes"] =
          std::to_string(most_nodes - number * size_step % (most_nodes - fewest_nodes + 1));
      set_opset(graph.knobs, opsets[number % 2 == 0 ? 0 : number / 2 % opsets.size()], opsets);
      if (std::optional<CaseSpec> spec = plan_graph(target, selection, graph)) {
        cases.push_back(std::move(*spec));
      }
    }
  }
  return cases;
}

const bool registered = graph_sources().add({{"random", {plan_random, draft_random}}});

}  // namespace
}  // namespace opsweep
