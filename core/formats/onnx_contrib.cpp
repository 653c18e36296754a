#include "core/formats/onnx_contrib.h"

#include "core/formats/onnx_functions.h"
#include "core/ops/microsoft/contrib.h"

namespace opsweep {
namespace {

void for_each_contrib_norm(onnx::GraphProto& graph,
                           const std::function<void(onnx::NodeProto&)>& visit) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    if (node.op_type() == "LayerNormalization" ||
        node.op_type() == "SimplifiedLayerNormalization") {
      visit(node);
    }
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) {
        for_each_contrib_norm(*attribute.mutable_g(), visit);
      }
    }
  }
}

}  // namespace

void qualify_contrib_nodes(onnx::GraphProto& graph, int opset) {
  for_each_contrib_norm(graph, [&](onnx::NodeProto& node) {
    const Operator* standard = operators().find(node.op_type());
    if (is_standard_domain(node.domain()) &&
        (standard == nullptr || opset < standard->versions.front())) {
      node.set_domain(std::string(microsoft::domain));
    }
  });
}

void unqualify_contrib_nodes(onnx::GraphProto& graph) {
  for_each_contrib_norm(graph, [](onnx::NodeProto& node) {
    if (node.domain() == microsoft::domain) {
      node.clear_domain();
    }
  });
}

}  // namespace opsweep
