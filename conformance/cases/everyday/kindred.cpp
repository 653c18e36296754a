#include "conformance/cases/everyday/kindred.h"

namespace opsweep {

Registry<Kindred>& kindreds() {
  static Registry<Kindred> registry;
  return registry;
}

std::vector<Layer> kindred_layers(const std::string& op) {
  const Kindred* kindred = kindreds().find(op);
  return kindred != nullptr ? (*kindred)(op) : std::vector<Layer>();
}

Layer kindred_layer(const std::string& op, const std::vector<Shape>& shapes, Attributes attributes,
                    const std::vector<Tensor>& parameters) {
  // This opset has every attribute that they use. Each row chooses its own.
  Graph graph{.opset = 19};
  Node node{.op = op, .attributes = std::move(attributes)};
  for (const Shape& shape : shapes) {
    const bool constant = !node.inputs.empty();
    const std::string& name = node.inputs.emplace_back(graph.unused_name("x"));
    graph.values[name] = {{DType::float32, shape}, constant};
  }
  for (const Tensor& parameter : parameters) {
    node.inputs.push_back(graph.add_constant("p", parameter));
  }
  graph.nodes.push_back(std::move(node));
  return finished_layer(std::move(graph), 1, 0);
}

}  // namespace opsweep
