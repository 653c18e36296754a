// Shapes of graph: ways to wire nodes that a compiler's bookkeeping may get wrong, whichever
// operators they are. The knob `variant` numbers the draws of operators.

#include <algorithm>
#include <array>

#include "conformance/cases/graphs/assembly/graph_knobs.h"
#include "conformance/cases/graphs/assembly/grower.h"
#include "conformance/cases/graphs/graph_source.h"

namespace opsweep {
namespace {

using Name = const std::string&;
using Wiring = std::function<void(Grower&, Name input)>;

std::string any_node(Grower& grower, Name feed) { return grower.grow({{feed}}); }

std::string alike(Grower& grower, Name feed) {
  return grower.grow({.feeds = {feed}, .keeps_shape = true});
}

std::string weighted(Grower& grower, Name feed, bool keeps_shape) {
  return grower.grow({{feed}, Wish::Role::product, keeps_shape});
}

std::string on_fallback(Grower& grower, Name feed, bool keeps_shape = false) {
  return grower.grow({{feed}, Wish::Role::any, keeps_shape, Placement::fallback});
}

std::string joined(Grower& grower, Name first, Name second) {
  return grower.grow({{first, second}});
}

void wire_twice(Grower& grower, Name input) {
  const std::string both = any_node(grower, input);
  joined(grower, both, both);
}

void wire_input_twice(Grower& grower, Name input) {
  any_node(grower, joined(grower, input, input));
}

void wire_shared_weights(Grower& grower, Name input) {
  const std::string first = weighted(grower, input, false);
  grower.grow_twin(first, alike(grower, input));
}

void wire_shared_weights_in_series(Grower& grower, Name input) {
  const std::string first = weighted(grower, input, true);
  grower.grow_twin(first, first);
}

void wire_diamond(Grower& grower, Name input) {
  const std::string top = any_node(grower, input);
  const std::string left = alike(grower, top);
  joined(grower, left, alike(grower, top));
}

void wire_residual(Grower& grower, Name input) {
  joined(grower, alike(grower, weighted(grower, input, true)), input);
}

void wire_many_outputs(Grower& grower, Name input) {
  constexpr int readers = 6;
  const std::string shared = any_node(grower, input);
  for (int i = 0; i < readers; ++i) {
    any_node(grower, shared);
  }
}

void wire_every_result_an_output(Grower& grower, Name input) {
  std::string last = weighted(grower, input, false);
  for (int i = 0; i < 3; ++i) {
    grower.expose(last);
    last = any_node(grower, last);
  }
}

void wire_input_as_output(Grower& grower, Name input) {
  alike(grower, alike(grower, input));
  grower.expose(input);
}

void wire_unconnected(Grower& grower, Name input) {
  any_node(grower, any_node(grower, input));
  any_node(grower, any_node(grower, grower.add_input()));
}

void wire_native_between_fallbacks(Grower& grower, Name input) {
  on_fallback(grower, any_node(grower, on_fallback(grower, input)));
}

void wire_fallback_between_natives(Grower& grower, Name input) {
  any_node(grower, on_fallback(grower, any_node(grower, input)));
}

void wire_fallback_in_diamond(Grower& grower, Name input) {
  const std::string top = any_node(grower, input);
  const std::string left = alike(grower, top);
  joined(grower, left, on_fallback(grower, top, true));
}

/// Every second node only moves data, which needs a buffer and adds no error.
std::string chained(Grower& grower, std::string last, int length, bool keeps_shape) {
  for (int i = 0; i < length; ++i) {
    const std::optional<std::string> moved =
        i % 2 == 1 ? grower.try_to_grow({{last}, Wish::Role::movement, keeps_shape}) : std::nullopt;
    last = moved ? *moved : grower.grow({{last}, Wish::Role::any, keeps_shape});
  }
  return last;
}

void wire_long_chain(Grower& grower, Name input) {
  constexpr int length = 12;
  chained(grower, input, length, false);
}

/// One result must outlive many buffers of its own size.
void wire_long_skip(Grower& grower, Name input) {
  constexpr int length = 8;
  const std::string kept = any_node(grower, input);
  joined(grower, chained(grower, kept, length, true), kept);
}

void wire_large_chain(Grower& grower, Name input) {
  any_node(grower, alike(grower, alike(grower, input)));
}

void wire_large_skip(Grower& grower, Name input) {
  const std::string kept = alike(grower, input);
  joined(grower, alike(grower, kept), kept);
}

struct GraphShape {
  std::string name;
  Wiring wire;
  /// Its tensors are larger than an accelerator's SRAM.
  bool is_large = false;
};

const std::vector<GraphShape>& graph_shapes() {
  static const std::vector<GraphShape> shapes{
      {"twice", wire_twice},
      {"input_twice", wire_input_twice},
      {"shared_weights", wire_shared_weights},
      {"shared_weights_in_series", wire_shared_weights_in_series},
      {"diamond", wire_diamond},
      {"residual", wire_residual},
      {"many_outputs", wire_many_outputs},
      {"every_result_an_output", wire_every_result_an_output},
      {"input_as_output", wire_input_as_output},
      {"unconnected", wire_unconnected},
      {"native_between_fallbacks", wire_native_between_fallbacks},
      {"fallback_between_natives", wire_fallback_between_natives},
      {"fallback_in_diamond", wire_fallback_in_diamond},
      {"long_chain", wire_long_chain},
      {"long_skip", wire_long_skip},
      {"large_chain", wire_large_chain, true},
      {"large_skip", wire_large_skip, true}};
  return shapes;
}

GraphDraft draft_shape(const Target& target, const GraphSpec& graph, uint64_t /*seed*/) {
  const auto shape = std::ranges::find(graph_shapes(), graph.name, &GraphShape::name);
  if (shape == graph_shapes().end()) {
    throw InputError("there is no shape of graph '{}'", graph.name);
  }
  Grower grower(target, graph);
  shape->wire(grower, grower.add_input());
  return grower.finish();
}

/// A little over 4 MiB, in an odd number of rows.
Shape large_input(const CaseType& type) {
  constexpr int64_t bytes = 4'300'000;
  Shape shape = usual_graph_input;
  shape[2] = bytes / (shape[1] * shape[3] * size_of(type.dtype)) / 2 * 2 + 1;
  return shape;
}

/// The first variants keep to the usual sizes and opset.
GraphSpec variant_of(const GraphShape& shape, const CaseType& type, int variant,
                     const Selection& selection, const std::vector<int>& opsets) {
  // Batches, and channels that end part-way through a row of lanes in either layout.
  static const std::vector<Shape> inputs{usual_graph_input, {2, 4, 7, 9}, {1, 17, 5, 18}};
  GraphSpec graph = grown_spec("shape", shape.name, type, selection);
  graph.knobs["variant"] = std::to_string(variant);
  set_input_shape(graph.knobs,
                  shape.is_large ? large_input(type) : inputs[variant / 2 % inputs.size()]);
  set_opset(graph.knobs, opsets[variant % 2 == 0 ? 0 : variant / 2 % opsets.size()], opsets);
  return graph;
}

std::vector<CaseSpec> plan_shapes(const Target& target, const Selection& selection) {
  // By level, for each shape and type.
  constexpr std::array small_variants{1, 10, 60};
  constexpr std::array large_variants{0, 1, 6};
  // So many draws in a row that give no graph mean that the target has no rows for the shape.
  constexpr int most_misses = 8;
  const auto level = static_cast<size_t>(selection.level);
  const std::vector<int> opsets = graph_opsets(target);
  std::vector<CaseSpec> cases;
  for (const CaseType& type : graph_types(target)) {
    for (const GraphShape& shape : graph_shapes()) {
      int wanted = shape.is_large ? large_variants.at(level) : small_variants.at(level);
      for (int variant = 0, misses = 0; wanted > 0 && misses < most_misses; ++variant) {
        std::optional<CaseSpec> spec =
            plan_graph(target, selection, variant_of(shape, type, variant, selection, opsets));
        ++misses;
        if (spec && !spec->placement_only) {
          cases.push_back(std::move(*spec));
          misses = 0;
          --wanted;
        }
      }
    }
  }
  return cases;
}

const bool registered = graph_sources().add({{"shape", {plan_shapes, draft_shape}}});

}  // namespace
}  // namespace opsweep
