#include "conformance/cases/cutting/model_cases.h"

#include <algorithm>

#include "conformance/cases/cutting/blocks.h"
#include "conformance/cases/novelties.h"
#include "core/digest.h"
#include "core/enum_names.h"
#include "core/formats/onnx_writer.h"

namespace opsweep {
namespace {

constexpr std::array model_part_names{"layer", "block", "whole"};

/// Of a node's operator, attributes, types, scales and weights: all but its names and its inputs'
/// data. Nothing for a node with bodies, whose names are a part of it.
std::optional<uint64_t> likeness_of(const Graph& graph, Node node) {
  if (!node.bodies().empty()) {
    return std::nullopt;
  }
  Graph alone{.opset = graph.opset};
  std::map<std::string, std::string> numbers;
  for (auto* names : {&node.inputs, &node.outputs}) {
    for (std::string& name : *names) {
      if (name.empty()) {
        continue;
      }
      Value value = graph.value(name);
      if (!value.constant) {
        value.data.reset();
      }
      name = numbers.emplace(name, std::to_string(numbers.size())).first->second;
      alone.values[name] = std::move(value);
    }
  }
  node.name.clear();
  alone.nodes.push_back(std::move(node));
  return hash_of(write_onnx(alone));
}

CaseType type_of_data(const Target& target, const NodeView& node) {
  size_t first = 0;
  while (first < node.input_count() && !node.is_feature_map(first)) {
    ++first;
  }
  const TensorType& type = first < node.input_count() ? node.input(first) : node.output();
  return case_type_named(target, std::string(name_of(type.dtype)));
}

class ModelPlanner {
 public:
  ModelPlanner(const Target& target, std::shared_ptr<const CutModel> model)
      : target_(target), model_(std::move(model)), graph_(model_->traced.whole().graph) {}

  void add_layer(const NodePlaces& nodes) {
    const Node& node = graph_.nodes[nodes.back()];
    const std::optional<uint64_t> likeness =
        nodes.size() == 1 ? likeness_of(graph_, node) : std::nullopt;
    if (likeness) {
      if (const auto [first, is_new] = layers_.emplace(*likeness, cases_.size()); !is_new) {
        GraphSpec& earlier = cases_[first->second].graph.value();
        earlier.knobs["alike"] = std::to_string(earlier.number("alike", 0) + 1);
        return;
      }
    }
    add(ModelPart::layer, operator_of(nodes) + "/" + escaped_name(node.name, ""), nodes);
  }

  void add_block(const NodePlaces& nodes) {
    add(ModelPart::block,
        escaped_name(graph_.nodes[nodes.front()].name, "") + "~" +
            escaped_name(graph_.nodes[nodes.back()].name, ""),
        nodes);
  }

  void add(ModelPart part, const std::string& name, const NodePlaces& nodes) {
    const std::string stem =
        fmt::format("{}/{}{}{}", model_source_name, name_of(part), name.empty() ? "" : "/", name);
    CaseSpec spec{.row = &graphs_row(), .id = stem};
    for (int copy = 2; !ids_.insert(spec.id).second; ++copy) {
      spec.id = fmt::format("{}#{}", stem, copy);
    }
    spec.graph = {.source = std::string(model_source_name),
                  .name = name.empty() ? std::string(name_of(part)) : name,
                  .type = type_of_data(target_, {graph_, graph_.nodes[nodes.front()]}),
                  .knobs = {{"part", std::string(name_of(part))}},
                  .model = model_};
    cases_.push_back(with_cut(target_, spec, model_->traced, model_->traced.around(nodes)));
  }

  std::string operator_of(const NodePlaces& layer) const {
    return listed_name(target_, {graph_, graph_.nodes[layer.back()]});
  }

  std::vector<CaseSpec> finish() && { return std::move(cases_); }

 private:
  const Target& target_;
  std::shared_ptr<const CutModel> model_;
  const Graph& graph_;
  std::vector<CaseSpec> cases_;
  std::set<std::string> ids_;
  /// The place in `cases_` of the layer with each likeness.
  std::map<uint64_t, size_t> layers_;
};

}  // namespace

std::string_view name_of(ModelPart part) { return model_part_names.at(static_cast<size_t>(part)); }

std::optional<ModelPart> parse_model_part(std::string_view name) {
  return enumerator_named<ModelPart>(model_part_names, name);
}

std::vector<CaseSpec> cases_of_model(const Target& target,
                                     const std::shared_ptr<const CutModel>& model,
                                     const std::vector<std::string>& ops) {
  const ModelParts parts = parts_of_model(*model);
  const bool takes_all = std::ranges::all_of(ops, names_novelties);
  ModelPlanner planner(target, model);
  std::set<std::string> present;
  for (const NodePlaces& layer : parts.layers) {
    const std::string& op = *present.insert(planner.operator_of(layer)).first;
    if (takes_all || std::ranges::count(ops, op) > 0) {
      planner.add_layer(layer);
    }
  }
  for (const std::string& op : ops) {
    if (!names_novelties(op) && !present.contains(op)) {
      throw InputError("the model has no layer of the operator '{}'; it has {}", op,
                       fmt::join(present, ", "));
    }
  }
  if (takes_all) {
    for (const NodePlaces& block : parts.blocks) {
      if (block != parts.whole) {
        planner.add_block(block);
      }
    }
    if (!parts.whole.empty()) {
      planner.add(ModelPart::whole, "", parts.whole);
    }
  }
  return std::move(planner).finish();
}

}  // namespace opsweep
