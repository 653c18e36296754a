#include "networks/check.h"

#include <nlohmann/json.hpp>

#include "conformance/targets/listing.h"

namespace opsweep {

ModelCheck check_model(Graph graph, const Target& target, const ModelOptions& options) {
  CompiledModel model = compile_model(std::move(graph), target, options, Weights::dropped);
  return {target.name, std::move(model.notes), std::move(model.nodes), model.subgraphs};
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
          {"subgraphs", check.subgraphs},
          {"nodes", nodes}};
}

}  // namespace opsweep
