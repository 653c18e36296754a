#include "compiler/wishes.h"

#include <algorithm>

#include <fnmatch.h>

namespace opsweep {
namespace {

using NodeIndex = std::unordered_map<std::string, std::vector<size_t>>;

std::vector<size_t> selected_by(const NodeOverride& wish, const std::vector<NodePlan>& plans,
                                const NodeIndex& by_name, const NodeIndex& by_operator) {
  using enum NodeOverride::Selects;
  if (wish.selects != op && by_name.contains(wish.node)) {
    return by_name.at(wish.node);
  }
  if (wish.selects != name && by_operator.contains(wish.node)) {
    return by_operator.at(wish.node);
  }
  std::vector<size_t> found;
  std::vector<std::string> names;
  for (size_t i = 0; i < plans.size() && wish.selects != op; ++i) {
    names.push_back(plans[i].name);
    if (wish.selects == pattern && fnmatch(wish.node.c_str(), plans[i].name.c_str(), 0) == 0) {
      found.push_back(i);
    }
  }
  if (found.empty() && wish.selects != op) {
    throw InputError("{}: the model has no node '{}'{}", wish.source, wish.node,
                     suggestion(wish.node, names));
  }
  return found;
}

bool asks_for_wide(const NodeOverride& wish) {
  return wish.inputs == DType::int16 || wish.outputs == DType::int16 ||
         std::ranges::any_of(wish.input_at, [](auto& each) { return each.second == DType::int16; });
}

using Widths = std::map<std::string, DType>;

void add_widths(const NodeView& node, const NodeOverride& wish, bool has_file_inputs,
                Widths& widths) {
  for (size_t i = 0; i < node.input_count() && wish.inputs; ++i) {
    if (node.is_feature_map(i)) {
      widths[node.node().inputs[i]] = *wish.inputs;
    }
  }
  for (const auto& [i, codes] : wish.input_at) {
    if (has_file_inputs && !node.has_input(i)) {
      throw InputError("{}: node '{}' has no input {}", wish.source, wish.node, i);
    }
    if (has_file_inputs) {
      widths[node.node().inputs[i]] = codes;
    }
  }
  for (const std::string& name : node.node().outputs) {
    if (wish.outputs) {
      widths[name] = *wish.outputs;
    }
  }
}

}  // namespace

Wishes::Wishes(const std::vector<NodePlan>& plans, const Target& target,
               const ModelOptions& options)
    : options_(options) {
  if ((options.all_wide || options.output_codes == DType::int16 ||
       std::ranges::any_of(options.overrides, asks_for_wide)) &&
      std::ranges::count(target.quantised_types, DType::int16) == 0) {
    throw InputError("int16 is asked for, and target {} has no such type", target.name);
  }
  NodeIndex by_name;
  NodeIndex by_operator;
  for (size_t i = 0; i < plans.size() && !options.overrides.empty(); ++i) {
    by_name[plans[i].name].push_back(i);
    by_operator[plans[i].op].push_back(i);
    if (const OperatorName op = OperatorName::of(plans[i].op); !op.domain.empty()) {
      by_operator[op.type].push_back(i);
    }
  }
  for (const NodeOverride& wish : options.overrides) {
    for (const size_t origin : selected_by(wish, plans, by_name, by_operator)) {
      by_origin_[origin].push_back(&wish);
    }
  }
}

std::optional<bool> Wishes::accelerated(size_t origin) const {
  std::optional<bool> side;
  if (const auto own = by_origin_.find(origin); own != by_origin_.end()) {
    for (const NodeOverride* wish : own->second) {
      side = wish->accelerated ? wish->accelerated : side;
    }
  }
  return side;
}

TensorNames Wishes::wide_in_file(const Graph& graph, const Origins& origins) const {
  return widened(graph, origins, {}, true);
}

TensorNames Wishes::wide_after_passes(const Graph& graph, const Origins& origins,
                                      TensorNames wide) const {
  return widened(graph, origins, std::move(wide), false);
}

TensorNames Wishes::widened(const Graph& graph, const Origins& origins, TensorNames wide,
                            bool has_file_inputs) const {
  // All point into one list, so their addresses are in the order in which they were given.
  std::multimap<const NodeOverride*, const Node*> in_order;
  for (const Node& node : graph.nodes) {
    const auto own = by_origin_.empty() ? by_origin_.end() : by_origin_.find(origins.at(node.name));
    for (size_t i = 0; own != by_origin_.end() && i < own->second.size(); ++i) {
      in_order.emplace(own->second[i], &node);
    }
  }
  Widths widths;
  for (const auto& [wish, node] : in_order) {
    add_widths({graph, *node}, *wish, has_file_inputs, widths);
  }
  for (const std::string& name : graph.outputs) {
    if (options_.output_codes) {
      widths[name] = *options_.output_codes;
    }
  }
  for (const auto& [name, value] : graph.values) {
    if (options_.all_wide && !value.constant) {
      wide.insert(name);
    }
  }
  TensorNames narrow;
  for (const auto& [name, codes] : widths) {
    if (codes == DType::int16) {
      wide.insert(name);
    } else {
      narrow.insert(name);
    }
  }
  wide = with_tied_tensors(graph, std::move(wide));
  for (const std::string& name : narrow) {
    wide.erase(name);
  }
  return wide;
}

}  // namespace opsweep
