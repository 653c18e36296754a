#include "devices/plugin/described_nodes.h"

#include <algorithm>

#include "core/operator_name.h"
#include "core/ops/feature.h"

namespace opsweep {
namespace {

/// Fills results, so that an element that was never written stands out, and the guards.
constexpr char unwritten_byte = '\xa5';
constexpr size_t guard_bytes = 64;
/// Without data a plugin still gets a constant up to this size, which may be a shape or axes.
constexpr int64_t largest_parameter_bytes = 4096;

bool is_plain_tensor(const TensorType& type) {
  return type.is_tensor() && type.is_exact() &&
         !(type.quantisation && type.quantisation->in_blocks());
}

std::set<std::string> results_of(std::span<const Node* const> nodes) {
  std::set<std::string> results;
  for (const Node* node : nodes) {
    results.insert(node->outputs.begin(), node->outputs.end());
  }
  return results;
}

/// The graph's outputs, and what its other nodes read.
std::set<std::string> read_outside(const Graph& graph, std::span<const Node* const> nodes) {
  const std::set<const Node*> inside(nodes.begin(), nodes.end());
  std::set<std::string> names(graph.outputs.begin(), graph.outputs.end());
  for (const Node& node : graph.nodes) {
    if (!inside.contains(&node)) {
      const std::vector<std::string> reads = node.reads();
      names.insert(reads.begin(), reads.end());
    }
  }
  return names;
}

}  // namespace

std::optional<std::string> beyond_plugins(const NodeView& node) {
  const auto is_plain = [&](const std::string& name) {
    return name.empty() || is_plain_tensor(node.graph().value(name).type);
  };
  const auto is_structured = [](const auto& attribute) {
    return std::holds_alternative<Subgraph>(attribute.second) ||
           std::holds_alternative<Tensor>(attribute.second) ||
           std::holds_alternative<TensorType>(attribute.second);
  };
  if (!std::ranges::all_of(node.node().inputs, is_plain) ||
      !std::ranges::all_of(node.node().outputs, is_plain)) {
    return "a plugin takes only tensors of known sizes, without scales in blocks";
  }
  if (std::ranges::any_of(node.node().attributes, is_structured)) {
    return "a plugin takes no attribute that is a graph, a tensor or a type";
  }
  return std::nullopt;
}

DescribedNodes::DescribedNodes(const NodeView& node, const Options& options) {
  add(node, {}, options);
}

DescribedNodes::DescribedNodes(const Graph& graph, std::span<const Node* const> nodes,
                               const Arithmetic& arithmetic) {
  const std::set<std::string> results = results_of(nodes);
  has_data_ = std::ranges::all_of(nodes, [&](const Node* node) {
    return std::ranges::all_of(node->reads(), [&](const std::string& name) {
      return results.contains(name) || graph.value(name).data;
    });
  });
  for (const Node* node : nodes) {
    const NodeView view(graph, *node);
    add(view, has_data_ ? set_up_of(view, arithmetic) : SetUp(), {});
  }
  const std::set<std::string> wanted = read_outside(graph, nodes);
  for (auto& [name, each] : operands_) {
    each.described.leaves_job = each.is_result && wanted.contains(name) ? 1 : 0;
  }
}

void DescribedNodes::add(const NodeView& node, SetUp set_up, const Options& options) {
  Lists& lists =
      lists_.emplace_back(Lists{.attributes = plain_attributes(node), .set_up = std::move(set_up)});
  for (const std::string& name : node.node().inputs) {
    lists.inputs.push_back(operand(node.graph(), name, false));
  }
  for (const std::string& name : node.node().outputs) {
    lists.outputs.push_back(operand(node.graph(), name, true));
  }
  for (const auto& [name, value] : lists.attributes) {
    lists.parameters.push_back({name.c_str(), value.integers.size(), value.integers.data(),
                                value.reals.size(), value.reals.data(), value.text.c_str()});
  }
  for (const auto& [name, values] : lists.set_up) {
    lists.parameters.push_back({name.c_str(), values.size(), values.data(), 0, nullptr, ""});
  }
  for (const std::string& option : options) {
    lists.options.push_back(texts_.emplace_back(option).c_str());
  }
  const std::vector<Feature> features = features_of(node.op());
  const auto holds = [&](std::string_view name) {
    const FeatureValue value = std::ranges::find(features, name, &Feature::name)->read(node);
    return std::get<double>(value) != 0 ? 1 : 0;
  };
  nodes_.push_back({.name = node.node().name.c_str(),
                    .op = texts_.emplace_back(public_name(node.node().op)).c_str(),
                    .opset = node.opset(),
                    .input_count = lists.inputs.size(),
                    .inputs = lists.inputs.data(),
                    .output_count = lists.outputs.size(),
                    .outputs = lists.outputs.data(),
                    .attribute_count = lists.attributes.size(),
                    .attributes = lists.parameters.data(),
                    .set_up_count = lists.set_up.size(),
                    .set_up = lists.parameters.data() + lists.attributes.size(),
                    .option_count = lists.options.size(),
                    .options = lists.options.data(),
                    .is_last = holds("last"),
                    .followed_by_residual_add = holds("followed_by_residual_add")});
}

const opsweep_tensor* DescribedNodes::operand(const Graph& graph, const std::string& name,
                                              bool is_result) {
  if (name.empty()) {
    return nullptr;
  }
  const auto [entry, is_new] = operands_.try_emplace(name);
  Operand& each = entry->second;
  if (!is_new) {
    return &each.described;
  }
  const Value& value = graph.value(name);
  const TensorType& type = value.type;
  each.is_result = is_result;
  if (is_result && has_data_) {
    each.bytes.assign(type.bytes() + guard_bytes, unwritten_byte);
  } else if (!is_result && value.data &&
             (has_data_ || (value.constant && type.bytes() <= largest_parameter_bytes))) {
    each.bytes.assign(value.data->chars()).append(guard_bytes, unwritten_byte);
  }
  each.described = {.name = entry->first.c_str(),
                    .dtype = texts_.emplace_back(name_of(type.dtype)).c_str(),
                    .element_bytes = static_cast<size_t>(size_of(type.dtype)),
                    .rank = type.shape.size(),
                    .shape = type.shape.data(),
                    .is_constant = value.constant ? 1 : 0,
                    .data = each.bytes.empty() ? nullptr : each.bytes.data()};
  if (const std::optional<Quantisation>& codes = type.quantisation) {
    each.described.scale_count = codes->scales.size();
    each.described.scales = codes->scales.data();
    each.described.scale_axis = codes->axis;
    each.described.zero_point = codes->zero_point;
  }
  return &each.described;
}

void DescribedNodes::hand_back(Graph& graph) const {
  if (!has_data_) {
    return;
  }
  for (const auto& [name, each] : operands_) {
    Value& value = graph.value(name);
    const std::string_view elements = std::string_view(each.bytes).substr(0, value.type.bytes());
    if (each.bytes.find_first_not_of(unwritten_byte, elements.size()) != std::string::npos) {
      throw Error("the plugin wrote past the end of {}, which is {}", name, to_string(value.type));
    }
    if (!each.is_result && elements != value.data.value().chars()) {
      throw Error("the plugin wrote to its input {}", name);
    }
    if (each.described.leaves_job != 0) {
      value.data = Tensor::of_bytes(value.type, elements);
    }
  }
}

}  // namespace opsweep
