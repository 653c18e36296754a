#include "conformance/cases/everyday/layers.h"

#include <sstream>

#include <nlohmann/json.hpp>

#include "core/json.h"
#include "core/ops/operator.h"

namespace opsweep {

std::map<std::string, std::string_view> harvested_files();

namespace {

using LayersByOperator = std::map<std::string, std::vector<Layer>>;

TensorType type_in(const Json& tensor) {
  return {parse_dtype(tensor.value("type", "float32")).value(), tensor.at("shape")};
}

Tensor tensor_in(const Json& described) {
  Tensor tensor(type_in(described));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Json& value = described.at("values").at(i);
    if (is_float(tensor.dtype())) {
      tensor.set_real(i, value);
    } else {
      tensor.set_integer(i, value.is_boolean() ? int64_t{value == true} : value.get<int64_t>());
    }
  }
  return tensor;
}

template <class Item>
Attribute one_or_list(const Json& value) {
  return value.is_array() ? Attribute(value.get<std::vector<Item>>())
                          : Attribute(value.get<Item>());
}

Attribute attribute_in(const Json& value) {
  if (value.is_object()) {
    return tensor_in(value);
  }
  const Json& item = value.is_array() && !value.empty() ? value.front() : value;
  if (item.is_string()) {
    return one_or_list<std::string>(value);
  }
  return item.is_number_float() ? one_or_list<float>(value) : one_or_list<int64_t>(value);
}

Layer layer_in(const Json& line) {
  Graph graph{.opset = line.at("opset")};
  Node node{.op = line.at("op")};
  const Json attributes = line.value("attributes", Json::object());
  for (const auto& [name, value] : attributes.items()) {
    node.attributes[name] = attribute_in(value);
  }
  for (const Json& input : line.at("inputs")) {
    const std::string& name =
        node.inputs.emplace_back(input.is_null() ? "" : graph.unused_name("x"));
    if (!name.empty()) {
      graph.values[name] = {
          type_in(input), input.value("constant", false),
          input.contains("values") ? std::optional(tensor_in(input)) : std::nullopt};
    }
  }
  graph.nodes.push_back(std::move(node));
  return finished_layer(std::move(graph), line.value("outputs", 1), line.at("networks"));
}

LayersByOperator read_layers() {
  LayersByOperator layers;
  std::istringstream lines{std::string(harvested_files().at("layers.jsonl"))};
  for (std::string text; std::getline(lines, text);) {
    const Json line = Json::parse(text);
    try {
      layers[line.at("op")].push_back(layer_in(line));
    } catch (const InputError&) {
      // Networks also have operators that opsweep lacks, and shapes that follow from their data.
      continue;
    }
  }
  return layers;
}

}  // namespace

Layer finished_layer(Graph graph, size_t outputs, int64_t networks) {
  Node& node = graph.nodes.at(0);
  for (size_t i = 0; i < outputs; ++i) {
    graph.values[node.outputs.emplace_back(graph.unused_name("y"))] = {};
  }
  define_outputs(graph, node);
  return {std::move(graph), networks};
}

const std::vector<Layer>& harvested_layers(const std::string& op) {
  static const LayersByOperator layers = read_layers();
  static const std::vector<Layer> none;
  return layers.contains(op) ? layers.at(op) : none;
}

}  // namespace opsweep
