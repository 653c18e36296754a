#include "compiler/preparation.h"

#include <algorithm>

#include "compiler/folding.h"
#include "compiler/rewrites.h"
#include "core/host_memory.h"
#include "core/ops/unknown_operator.h"

namespace opsweep {
namespace {

void require_right_chip(const Target& target, const ModelOptions& options,
                        std::vector<std::string>& notes) {
  if (options.march.empty() || options.march == target.march) {
    return;
  }
  if (!target.march.empty()) {
    throw InputError("{}: march is '{}', which is another chip; target {} is '{}'",
                     options.march_source, options.march, target.name, target.march);
  }
  notes.push_back(fmt::format("The configuration's march is ignored, since target {} names none.",
                              target.name));
}

void judge_opset(const Graph& graph, const Target& target, CompiledModel& model) {
  // Only ONNX files have opsets.
  const bool is_onnx = std::ranges::none_of(graph.nodes, [](const Node& node) {
    const std::string domain = OperatorName::of(node.op).domain;
    return domain == domains::nnapi || domain == domains::caffe || domain == "tflite";
  });
  const auto [oldest, newest] = std::ranges::minmax(target.opsets);
  if (!is_onnx || (oldest <= graph.opset && graph.opset <= newest)) {
    return;
  }
  const std::string listed = oldest == newest ? fmt::format("opset {}", oldest)
                                              : fmt::format("opsets {} to {}", oldest, newest);
  if (target.strict_opsets) {
    model.refusal =
        fmt::format("The vendor's tool refuses the model: it has opset {}, and the tool takes {}.",
                    graph.opset, listed);
    model.notes.push_back(model.refusal + " Each node is judged all the same.");
  } else {
    model.notes.push_back(fmt::format(
        "The model has opset {}, and the list is for {}. Each node is judged all the same.",
        graph.opset, listed));
  }
}

/// Gives the nodes that the new outputs do not need.
Removals choose_outputs(Graph& graph, const std::vector<std::string>& nodes) {
  std::vector<std::string> names;
  std::ranges::transform(graph.nodes, std::back_inserter(names), &Node::name);
  graph.outputs.clear();
  for (const std::string& name : nodes) {
    const auto found = std::ranges::find(graph.nodes, name, &Node::name);
    if (found == graph.nodes.end()) {
      throw InputError("output_nodes: the model has no node '{}'{}", name, suggestion(name, names));
    }
    std::ranges::remove_copy(found->outputs, std::back_inserter(graph.outputs), "");
  }
  TensorNames needed(graph.outputs.begin(), graph.outputs.end());
  Removals unneeded;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::any_of(node->outputs, [&](auto& name) { return needed.contains(name); })) {
      const std::vector<std::string> reads = node->reads();
      needed.insert(reads.begin(), reads.end());
    } else {
      unneeded[node->name] = "output_nodes leaves it out";
    }
  }
  erase_nodes(graph, unneeded);
  return unneeded;
}

void type_nodes_of(Compilation& work) {
  std::map<std::string, std::vector<std::string>> doubted;
  for (auto& [place, doubt] : infer_past_unknown_nodes(work.graph)) {
    const std::string& name = work.graph.nodes[place].name;
    doubted[doubt.after].push_back(name);
    work.doubts[work.origins.at(name)] = std::move(doubt);
  }
  for (const auto& [after, names] : doubted) {
    work.model.notes.push_back(
        fmt::format("The file does not say what shapes '{}' gives. They are guessed from its "
                    "input, and what is "
                    "said of these nodes rests on that: {}.",
                    after, first_few(names)));
  }
}

void require_known_nodes(const Graph& graph) {
  if (const auto node = std::ranges::find_if(graph.nodes, is_unknown, &Node::op);
      node != graph.nodes.end()) {
    throw InputError("the values of '{}' cannot be computed: {}. --timing-only needs no values.",
                     node->name, why_unknown(*node));
  }
}

/// Weights are held as the file has them, folded, and quantised. Each result is held by the float
/// reference, and by the model or its host.
void require_room(const Graph& graph) {
  constexpr double copies_of_constants = 3;
  constexpr double copies_of_results = 2;
  double bytes = 0;
  for (const auto& [name, value] : graph.values) {
    if (value.type.is_exact()) {
      bytes += static_cast<double>(value.type.bytes()) *
               (value.constant ? copies_of_constants : copies_of_results);
    }
  }
  if (const auto room = static_cast<double>(host_memory_bytes()); bytes > room) {
    throw InputError(
        "the model's values need about {:.1f} GB of memory, and there are {:.1f} GB. "
        "`simulate --timing-only` gives the same cycles without them.",
        bytes / 1e9, room / 1e9);
  }
}

}  // namespace

void Compilation::enter(Node& node, size_t origin) {
  const std::string stem = node.name;
  for (size_t number = origins.size(); !origins.emplace(node.name, origin).second; ++number) {
    node.name = fmt::format("{}#{}", stem, number);
  }
}

void Compilation::record(const Removals& removals) {
  for (const auto& [name, what] : removals) {
    plan_of(name).reason = what;
  }
}

Compilation prepare_model(Graph graph, const Target& target, const ModelOptions& options,
                          Weights weights) {
  Compilation work{std::move(graph)};
  for (Node& node : work.graph.nodes) {
    work.model.nodes.push_back({.name = node.name,
                                .op = public_name(node.op),
                                .listed = {{Placement::folded}},
                                .result = node.outputs.empty() ? "" : node.outputs[0]});
    work.enter(node, work.model.nodes.size() - 1);
  }
  judge_opset(work.graph, target, work.model);
  require_right_chip(target, options, work.model.notes);
  if (!options.output_nodes.empty()) {
    work.record(choose_outputs(work.graph, options.output_nodes));
  }
  work.model.outputs = work.graph.outputs;
  type_nodes_of(work);
  if (weights == Weights::kept) {
    require_known_nodes(work.graph);
    require_room(work.graph);
    work.model.has_random_weights = invent_missing_weights(work.graph);
    if (work.model.has_random_weights) {
      work.model.notes.emplace_back("The model has no weights, so they are random.");
    }
    compute_constants(work.graph);
  } else {
    drop_weights(work.graph);
  }
  work.record(import_quantisation(work.graph));
  match_signedness(work.graph, target.quantised_types);
  return work;
}

}  // namespace opsweep
