#include "conformance/check.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "compiler/default_types.h"
#include "compiler/folding.h"
#include "conformance/listing.h"

namespace opsweep {

ModelCheck check_model(Graph graph, const Target& target) {
  infer_and_fold(graph);
  if (!target.quantised_types.empty()) {
    assume_quantised(graph, target.quantised_types.front());
  }
  ModelCheck check{target.name};
  if (const auto [oldest, newest] = std::ranges::minmax(target.opsets);
      graph.opset < oldest || graph.opset > newest) {
    check.notes.push_back(
        fmt::format("The model has opset {}, and the list is for opsets {} to {}. "
                    "Each node is judged all the same.",
                    graph.opset, oldest, newest));
  }
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    const Judgement judgement = target.judge(view);
    check.nodes.push_back({node.name, node.op, judgement,
                           is_folded(view) ? Placement::folded : judgement.documented});
  }
  return check;
}

Json describe_check(const ModelCheck& check) {
  Json nodes = Json::array();
  for (const NodeCheck& node : check.nodes) {
    Json violations = Json::array();
    for (const Violation& violation : node.judgement.violations) {
      violations.push_back({{"rule", violation.rule},
                            {"limit", violation.limit},
                            {"actual", describe_value(violation.actual)}});
    }
    nodes.push_back({{"name", node.name},
                     {"op", node.op},
                     {"documented", documented_name(node.judgement.documented)},
                     {"predicted", documented_name(node.predicted)},
                     {"violations", violations}});
  }
  return {{"target", check.target}, {"notes", check.notes}, {"nodes", nodes}};
}

}  // namespace opsweep
