#pragma once

#include "compiler/folding.h"

namespace opsweep {

/// Builds a float32 graph whose nodes are named after their one output.
class GraphMaker {
 public:
  explicit GraphMaker(int opset = 11) { graph_.opset = opset; }

  GraphMaker& input(const std::string& name, Shape shape) {
    graph_.inputs.push_back(name);
    graph_.values[name] = {{DType::float32, std::move(shape)}};
    return *this;
  }

  /// Its values are 0.5, 0.75, 1 and so on.
  GraphMaker& constant(const std::string& name, Shape shape) {
    graph_.add_constant(name, ramp(std::move(shape)));
    return *this;
  }

  GraphMaker& node(const std::string& name, const std::string& op, std::vector<std::string> inputs,
                   Attributes attributes = {}) {
    graph_.nodes.push_back({name, op, std::move(inputs), {name}, std::move(attributes)});
    return *this;
  }

  /// As a file's reader would give it.
  Graph read(std::vector<std::string> outputs) const {
    Graph graph = graph_;
    graph.outputs = std::move(outputs);
    return graph;
  }

  Graph typed(std::vector<std::string> outputs) const {
    Graph graph = read(std::move(outputs));
    infer_and_fold(graph);
    compute_constants(graph);
    return graph;
  }

  static Tensor ramp(Shape shape) {
    Tensor tensor({DType::float32, std::move(shape)});
    for (int64_t i = 0; i < tensor.size(); ++i) {
      tensor.set_real(i, 0.5 + 0.25 * static_cast<double>(i));
    }
    return tensor;
  }

 private:
  Graph graph_;
};

}  // namespace opsweep
