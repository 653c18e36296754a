#include "vectors/plusargs.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/operator_name.h"

namespace opsweep {
namespace {

class Plusargs {
 public:
  template <class Scalar>
  void add(const std::string& key, const Scalar& value) {
    text += fmt::format("+{}={}\n", key, value);
  }

  template <class Scalar>
  void add(const std::string& key, const std::vector<Scalar>& values) {
    add(key + ".count", values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      add(fmt::format("{}.{}", key, i), values[i]);
    }
  }

  void add(const std::string& /*key*/, const Tensor& /*value*/) {}
  void add(const std::string& /*key*/, const Subgraph& /*value*/) {}
  void add(const std::string& /*key*/, const TensorType& /*value*/) {}

  std::string text;
};

}  // namespace

std::string write_plusargs(const Json& manifest, const Graph& graph) {
  Plusargs arguments;
  std::map<std::string, std::string> files;
  for (const char* role : {"inputs", "constants", "outputs"}) {
    for (const Json& tensor : manifest.at(role)) {
      const std::string stem = tensor.at("file");
      files[tensor.at("name")] = stem;
      arguments.add(stem + ".dtype", tensor.at("dtype").get<std::string>());
      arguments.add(stem + ".shape", tensor.at("stored_shape").get<Shape>());
      for (const char* key : {"row_bytes", "word_bits", "words"}) {
        arguments.add(stem + "." + key, tensor.at(key).get<int64_t>());
      }
      if (tensor.contains("quantisation")) {
        arguments.add(stem + ".zero_point", tensor["quantisation"].at("zero_point").get<int>());
      }
    }
  }
  arguments.add("nodes", graph.nodes.size());
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const std::string key = fmt::format("node_{}.", i);
    arguments.add(key + "op", public_name(node.op));
    for (size_t k = 0; k < node.inputs.size(); ++k) {
      if (files.contains(node.inputs[k])) {
        arguments.add(fmt::format("{}operand.{}", key, k), files[node.inputs[k]]);
      }
    }
    for (const auto& [name, attribute] : node.attributes) {
      std::visit([&, &name = name](const auto& value) { arguments.add(key + name, value); },
                 attribute);
    }
  }
  for (const Json& set_up : manifest.at("fixed_point")) {
    for (const auto& [name, values] : set_up.items()) {
      if (values.is_array()) {
        arguments.add(fmt::format("node_{}_{}.words", set_up.at("node").get<int>(), name),
                      values.size());
      }
    }
  }
  return arguments.text;
}

}  // namespace opsweep
