#include "conformance/targets/patterns/pattern_graph.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "conformance/targets/own/own_operators.h"
#include "conformance/targets/patterns/spelling.h"
#include "core/ops/constants.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// Nothing larger is a shape or a list of axes.
constexpr int64_t longest_computed_list = 64;
/// Before it, operands broadcast only on request.
constexpr int oldest_pattern_opset = 7;

void drop_unneeded(Graph& graph) {
  std::set<std::string> needed(graph.outputs.begin(), graph.outputs.end());
  const auto is_needed = [&](const std::string& name) { return needed.contains(name); };
  std::vector<Node> kept;
  for (Node& node : graph.nodes | std::views::reverse) {
    if (std::ranges::any_of(node.outputs, is_needed)) {
      std::ranges::copy(node.reads(), std::inserter(needed, needed.end()));
      std::ranges::copy_if(node.outputs, std::inserter(needed, needed.end()),
                           [](const std::string& name) { return !name.empty(); });
      kept.insert(kept.begin(), std::move(node));
    }
  }
  graph.nodes = std::move(kept);
  std::erase_if(graph.inputs, std::not_fn(is_needed));
  std::erase_if(graph.values, [&](const auto& entry) { return !is_needed(entry.first); });
}

/// Whether it computes sizes from what is known already. A later node's shape may depend on them.
bool computes_known_list(const NodeView& node) {
  const auto is_known = [&](const std::string& name) {
    return node.op().reads_only_shapes || node.graph().value(name).data.has_value();
  };
  return node.output_count() == 1 && node.output().dtype == DType::int64 &&
         node.output().elements() <= longest_computed_list &&
         std::ranges::all_of(node.node().reads(), is_known);
}

void type_results(Graph& graph, const Node& node) {
  for (const std::string& name : node.outputs) {
    graph.values.erase(name);
  }
  define_outputs(graph, node);
  if (computes_known_list({graph, node})) {
    evaluate_node(graph, node);
  }
}

void check_usable(const Graph& graph, const Node& node) {
  const Operator& op = find_operator(node.op);
  if (op.structural || op.random || op.declared_only || op.data_dependent_shape) {
    throw InputError(
        "a pattern cannot hold {}: it must have plain tensors of known shapes and values",
        public_name(node.op));
  }
  if (node.outputs.front().empty()) {
    throw InputError("the node's first result needs a name");
  }
  for (const std::string& name : node.reads()) {
    if (!graph.values.contains(name)) {
      throw InputError("'{}' is not an input, a constant or the result of an earlier node", name);
    }
  }
}

}  // namespace

GraphText written_graph(const Target& target, const GraphPattern& pattern,
                        const PatternSettings& settings) {
  GraphText written = parse_graph_text(expand_knobs(pattern, settings).text, pattern.file,
                                       pattern.first_line, own_operators(target));
  Graph& graph = written.graph;
  const auto fail = [&](const std::string& cause) {
    throw InputError("{}:{}: {}", pattern.file, pattern.first_line, cause);
  };
  if (graph.nodes.size() > GraphPattern::most_nodes) {
    fail(fmt::format("the graph has {} nodes, and at most {} are taken", graph.nodes.size(),
                     GraphPattern::most_nodes));
  }
  for (const std::string& name : graph.outputs) {
    if (graph.producer(name) == nullptr || std::ranges::count(graph.outputs, name) > 1) {
      fail(fmt::format("the output '{}' must be a node's result, and be listed once", name));
    }
  }
  drop_unneeded(graph);
  return written;
}

PatternGraph pattern_graph(const GraphPattern& pattern, GraphText written, int opset) {
  Graph& graph = written.graph;
  graph.opset = opset;
  for (Node& node : std::exchange(graph.nodes, {})) {
    try {
      check_usable(graph, node);
      spell_for_opset(graph, node);
      type_results(graph, node);
      if (node.op == "Constant" && !graph.is_output(node.outputs[0])) {
        const Tensor values = constant_value({graph, node});
        graph.value(node.outputs[0]) = {values.type(), true, values};
      } else {
        graph.nodes.push_back(node);
      }
    } catch (const InputError& error) {
      throw InputError("{}: {}", written.places.at(node.name), error.what());
    }
  }
  drop_unneeded(graph);
  if (graph.inputs.empty()) {
    throw InputError("{}:{}: the graph needs an output that depends on an input", pattern.file,
                     pattern.first_line);
  }
  return {std::move(graph), pattern.ranges};
}

void retype(Graph& graph) {
  drop_unneeded(graph);
  for (const Node& node : graph.nodes) {
    type_results(graph, node);
  }
}

std::vector<int> opsets_to_sweep(const Target& target, const Graph& written) {
  std::set<int, std::greater<>> of_rows;
  for (const Row& row : target.rows) {
    if (std::ranges::count(written.nodes, row.op, &Node::op) > 0) {
      std::ranges::copy_if(row.opsets, std::inserter(of_rows, of_rows.end()),
                           [](int opset) { return opset >= oldest_pattern_opset; });
    }
  }
  std::vector<int> opsets = target.opsets;
  std::erase_if(opsets, [](int opset) { return opset < oldest_pattern_opset; });
  std::ranges::copy_if(of_rows, std::back_inserter(opsets),
                       [&](int opset) { return std::ranges::count(target.opsets, opset) == 0; });
  if (opsets.empty()) {
    return target.opsets;
  }
  const auto [oldest, newest] = std::ranges::minmax(opsets);
  return oldest <= written.opset && written.opset <= newest ? std::vector{written.opset} : opsets;
}

}  // namespace opsweep
