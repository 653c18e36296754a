#include "compiler/default_types.h"

#include "compiler/folding.h"

namespace opsweep {

void assume_quantised(Graph& graph, DType codes) {
  const auto quantise = [&](const std::string& name, DType type) {
    if (!name.empty() && graph.value(name).type.dtype == DType::float32) {
      graph.value(name).type.dtype = type;
      graph.value(name).type.quantisation.emplace();
    }
  };
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    if (is_folded(view)) {
      continue;
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (const OperandKind kind = view.op().operand(i).kind; kind != OperandKind::parameter) {
        quantise(node.inputs[i], kind == OperandKind::bias ? DType::int32 : codes);
      }
    }
    for (const std::string& name : node.outputs) {
      quantise(name, codes);
    }
  }
}

}  // namespace opsweep
