#include "compiler/wishes.h"

#include <algorithm>

#include "compiler/folding.h"
#include "core/links.h"

namespace opsweep {
namespace {

void check_names(const std::vector<NodePlan>& plans, const ModelOptions& options) {
  std::vector<std::string> names;
  std::ranges::transform(plans, std::back_inserter(names), &NodePlan::name);
  for (const NodeOverride& wish : options.overrides) {
    if (std::ranges::find(names, wish.node) == names.end()) {
      throw InputError("{}: the model has no node '{}'{}", wish.source, wish.node,
                       suggestion(wish.node, names));
    }
  }
}

void add_wide_tensors(const NodeView& node, const NodeOverride& wish, TensorNames& wide) {
  for (const size_t i : wish.wide_inputs) {
    if (!node.has_input(i)) {
      throw InputError("{}: node '{}' has no input {}", wish.source, wish.node, i);
    }
    wide.insert(node.node().inputs[i]);
  }
  for (size_t i = 0; i < node.input_count() && wish.all_inputs_wide; ++i) {
    if (node.is_feature_map(i)) {
      wide.insert(node.node().inputs[i]);
    }
  }
  if (wish.wide_output) {
    wide.insert(node.node().outputs.begin(), node.node().outputs.end());
  }
}

/// A Conv's result takes the name of the BatchNormalization that is folded into it.
void follow_folding(const Graph& graph, TensorNames& wide) {
  const Links links(graph);
  for (const Node& node : graph.nodes) {
    if (node.op == "BatchNormalization" && wide.contains(node.inputs[0]) &&
        links.sole_reader(node.inputs[0]) != nullptr) {
      wide.insert(node.outputs[0]);
    }
  }
}

/// Every tensor, but those of the nodes that 16 bits would drive off the accelerator.
TensorNames widest_possible(const Graph& graph, const Target& target,
                            const TensorNames& accelerated) {
  TensorNames all;
  for (const auto& [name, value] : graph.values) {
    if (!value.constant) {
      all.insert(name);
    }
  }
  const auto narrow = judge_nodes(graph, target, {}, accelerated);
  const auto wide = judge_nodes(graph, target, all, accelerated);
  TensorNames kept_narrow;
  for (const Node& node : graph.nodes) {
    if (narrow.at(node.name).judgement.documented < wide.at(node.name).judgement.documented) {
      kept_narrow.insert(node.inputs.begin(), node.inputs.end());
      kept_narrow.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  for (const std::string& name : with_tied_tensors(graph, kept_narrow)) {
    all.erase(name);
  }
  return all;
}

}  // namespace

Wishes::Wishes(const Graph& graph, const std::vector<NodePlan>& plans,
               const std::map<std::string, size_t>& origins, const Target& target,
               const ModelOptions& options) {
  check_names(plans, options);
  for (const NodeOverride& wish : options.overrides) {
    for (const Node& node : graph.nodes) {
      const size_t origin = origins.at(node.name);
      if (plans[origin].name != wish.node) {
        continue;
      }
      if (wish.accelerated == true) {
        accelerated.insert(node.name);
        on_cpu.erase(origin);
      } else if (wish.accelerated == false) {
        accelerated.erase(node.name);
        on_cpu.insert(origin);
      }
      add_wide_tensors({graph, node}, wish, wide);
    }
  }
  if ((options.all_wide || !wide.empty()) &&
      std::ranges::count(target.quantised_types, DType::int16) == 0) {
    throw InputError("int16 is asked for, and target {} has no such type", target.name);
  }
  if (options.all_wide) {
    wide.merge(widest_possible(graph, target, accelerated));
  }
  follow_folding(graph, wide);
  wide = with_tied_tensors(graph, std::move(wide));
}

}  // namespace opsweep
