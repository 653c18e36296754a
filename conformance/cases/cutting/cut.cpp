#include "conformance/cases/cutting/cut.h"

#include <algorithm>
#include <numeric>

#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/slabs.h"
#include "core/links.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

void evaluate_as_documented(const Case& test, const Arithmetic& arithmetic, Graph& graph) {
  graph.bind_inputs(test.inputs);
  for (const Node& node : graph.nodes) {
    if (test.nodes.at(node.name).documented == Placement::native) {
      evaluate_node_fixed(graph, node, arithmetic);
    } else {
      evaluate_node_dequantised(graph, node);
    }
  }
}

void mark_derived_constants(Graph& graph) {
  for (const Node& node : graph.nodes) {
    const auto is_constant = [&](const std::string& name) { return graph.value(name).constant; };
    if (find_operator(node.op).reads_only_shapes ||
        std::ranges::all_of(node.reads(), is_constant)) {
      for (const std::string& name : node.outputs) {
        if (!name.empty()) {
          graph.value(name).constant = true;
        }
      }
    }
  }
}

}  // namespace

bool is_conversion(const NodeView& node) {
  return node.node().op == "Identity" && node.input(0).dtype != node.output().dtype;
}

TracedCase::TracedCase(Case whole, const Arithmetic& arithmetic) : whole_(std::move(whole)) {
  Graph graph = whole_.graph;
  if (whole_.inputs.size() == graph.inputs.size()) {  // A placement-only case has no data.
    evaluate_as_documented(whole_, arithmetic, graph);
  }
  mark_derived_constants(graph);
  values_ = std::move(graph.values);
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    places_[graph.nodes[place].name] = place;
    for (const std::string& name : graph.nodes[place].reads()) {
      ++uses_[name];
    }
  }
  for (const std::string& name : graph.outputs) {
    ++uses_[name];
  }
}

Cut TracedCase::uncut() const {
  const Graph& graph = whole_.graph;
  Cut cut{std::vector<size_t>(graph.nodes.size())};
  std::iota(cut.nodes.begin(), cut.nodes.end(), 0);
  const Links links(graph);
  for (const std::string& name : graph.outputs) {
    if (links.producer(name) == nullptr || !links.readers(name).empty()) {
      cut.exposed.insert(name);
    }
  }
  return cut;
}

Cut TracedCase::around(std::vector<size_t> nodes) const {
  std::ranges::sort(nodes);
  Cut cut{std::move(nodes)};
  std::map<std::string, int64_t> reads;
  for (const size_t place : cut.nodes) {
    for (const std::string& name : whole_.graph.nodes[place].reads()) {
      ++reads[name];
    }
  }
  for (const size_t place : cut.nodes) {
    for (const std::string& name : whole_.graph.nodes[place].outputs) {
      if (reads.contains(name) && reads.at(name) < uses_.at(name) &&
          values_.at(name).type.is_tensor()) {
        cut.exposed.insert(name);
      }
    }
  }
  return cut;
}

void TracedCase::add_source(const std::string& name, Graph& graph) const {
  const auto [entry, is_new] = graph.values.emplace(name, values_.at(name));
  if (!is_new || entry->second.constant) {
    return;
  }
  if (!entry->second.type.is_tensor()) {
    throw InputError("'{}' is no tensor, so it cannot be an input", name);
  }
  graph.inputs.push_back(name);
}

/// Those of the whole come first, in its order.
void TracedCase::list_outputs(const Cut& cut, Graph& graph) const {
  const Links links(graph);
  const auto is_output = [&](const std::string& name) {
    return graph.values.contains(name) &&
           (cut.exposed.contains(name) || (links.readers(name).empty() && uses_.contains(name)));
  };
  std::ranges::copy_if(whole_.graph.outputs, std::back_inserter(graph.outputs), is_output);
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.outputs) {
      if (is_output(name) && !graph.is_output(name)) {
        graph.outputs.push_back(name);
      }
    }
  }
  const auto is_tensor = [&](const std::string& name) {
    return graph.value(name).type.is_tensor();
  };
  if (graph.outputs.empty() || !std::ranges::all_of(graph.outputs, is_tensor)) {
    throw InputError("those nodes give no tensors to compare");
  }
}

Graph TracedCase::graph_of(const Cut& cut) const {
  const Graph& whole = whole_.graph;
  Graph graph{.opset = whole.opset};
  for (const size_t place : cut.nodes) {
    const Node& node = graph.nodes.emplace_back(whole.nodes.at(place));
    for (const std::string& name : node.reads()) {
      add_source(name, graph);
    }
    for (const std::string& name : node.outputs) {
      if (!name.empty()) {
        graph.values[name] = whole.value(name);
      }
    }
  }
  for (const std::string& name : cut.exposed) {
    if (!graph.values.contains(name) && whole.producer(name) == nullptr) {
      add_source(name, graph);
    }
  }
  std::ranges::stable_sort(graph.inputs, {}, [&](const std::string& name) {
    return std::ranges::find(whole.inputs, name) - whole.inputs.begin();
  });
  list_outputs(cut, graph);
  return resized(std::move(graph), cut.sizes);
}

Case TracedCase::case_of(const Target& target, const Cut& cut) const {
  Case test{.graph = graph_of(cut), .data = whole_.data};
  for (const Node& node : test.graph.nodes) {
    const Options& own = whole_.nodes.at(node.name).options;
    test.options.insert(own.begin(), own.end());
  }
  if (whole_.inputs.size() == whole_.graph.inputs.size()) {
    test.inputs = input_data(test.graph);
  }
  judge_nodes(target, test);
  return test;
}

}  // namespace opsweep
