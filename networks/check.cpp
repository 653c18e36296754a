#include "networks/check.h"

#include <nlohmann/json.hpp>

#include "conformance/targets/listing.h"

namespace opsweep {

namespace {

ModelCheck check_on(Graph graph, const Target& target, const ModelOptions& options,
                    const std::string& device) {
  CompiledModel model =
      Deployment(target, {device}).compile(std::move(graph), options, Weights::dropped);
  return {target.name, std::move(model.notes), std::move(model.nodes), model.subgraphs,
          std::move(model.refusal)};
}

/// Adds a note where the vendor's tool does otherwise than its list says.
void point_to(const ModelCheck& tool, ModelCheck& listed) {
  std::vector<std::string> moved;
  for (size_t i = 0; i < listed.nodes.size(); ++i) {
    if (tool.nodes[i].placement != listed.nodes[i].placement) {
      moved.push_back(listed.nodes[i].name);
    }
  }
  if (!moved.empty()) {
    listed.notes.push_back(fmt::format(
        "The vendor's tool departs from its list on {}, and gives {} subgraph{}: see --target {}.",
        first_few(moved), tool.subgraphs, tool.subgraphs == 1 ? "" : "s", tool.target));
  }
  if (!tool.refusal.empty()) {
    listed.notes.push_back(fmt::format("{} See --target {}.", tool.refusal, tool.target));
  }
}

}  // namespace

bool ModelCheck::fails(Placement failing) const {
  return !refusal.empty() || std::ranges::any_of(nodes, [&](const NodePlan& node) {
    return node.placement >= failing;
  });
}

ModelCheck check_model(Graph graph, const Target& target, const ModelOptions& options,
                       const std::string& device) {
  if (target.toolchain.empty()) {
    return check_on(std::move(graph), target, options, device);
  }
  ModelCheck check = check_on(graph, target, options, device);
  // A toolchain takes whatever its list does, unless it refuses the model for what a note tells.
  if (check.fails(Placement::fallback) || !check.notes.empty()) {
    point_to(check_on(std::move(graph), load_target(target.toolchain), options, device), check);
  }
  return check;
}

Json describe_check(const ModelCheck& check) {
  Json nodes = Json::array();
  for (const NodePlan& node : check.nodes) {
    Json violations = Json::array();
    for (const Violation& violation : node.listed.judgement.violations) {
      violations.push_back({{"rule", violation.rule},
                            {"limit", violation.limit},
                            {"actual", describe_value(violation.actual)}});
    }
    nodes.push_back({{"name", node.name},
                     {"op", node.op},
                     {"row", node.listed.row.empty() ? Json() : Json(node.listed.row)},
                     {"documented", documented_name(node.listed.judgement.documented)},
                     {"predicted", documented_name(node.placement)},
                     {"reason", node.reason.empty() ? Json() : Json(node.reason)},
                     {"subgraph", node.subgraph ? Json(*node.subgraph) : Json()},
                     {"violations", violations}});
  }
  return {{"target", check.target},
          {"notes", check.notes},
          {"refusal", check.refusal.empty() ? Json() : Json(check.refusal)},
          {"subgraphs", check.subgraphs},
          {"nodes", nodes}};
}

}  // namespace opsweep
