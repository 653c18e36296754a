#include "vectors/stored_case.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/enum_names.h"

namespace opsweep {
namespace {

constexpr std::array<std::string_view, 4> names_of_sizes{"exact", "bounded", "open", "unranked"};

Json store_graph(const Graph& graph, std::string& data);
Graph load_graph(const Json& stored, std::string_view data);

size_t append(const Tensor& tensor, std::string& data) {
  data += tensor.chars();
  return data.size() - tensor.chars().size();
}

Tensor load_tensor(const Json& stored, std::string_view data) {
  const TensorType type = read_type(stored);
  return Tensor::of_bytes(type, data.substr(stored.at("offset").get<size_t>(), type.bytes()));
}

/// JSON has no infinity or NaN, so those are spelled out.
Json store_float(float value) {
  return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value));
}

float load_float(const Json& stored) {
  return stored.is_string() ? std::stof(stored.get<std::string>()) : stored.get<float>();
}

struct AttributeStorer {
  std::string& data;

  Json operator()(int64_t value) const { return {{"int", value}}; }
  Json operator()(float value) const { return {{"float", store_float(value)}}; }
  Json operator()(const std::string& value) const { return {{"string", value}}; }
  Json operator()(const std::vector<int64_t>& values) const { return {{"ints", values}}; }
  Json operator()(const std::vector<std::string>& values) const { return {{"strings", values}}; }
  Json operator()(const TensorType& type) const { return {{"type", describe_type(type)}}; }
  Json operator()(const Subgraph& body) const {
    return {{"graph", store_graph(*body.graph, data)}};
  }
  Json operator()(const std::vector<float>& values) const {
    Json list = Json::array();
    std::ranges::transform(values, std::back_inserter(list), store_float);
    return {{"floats", list}};
  }
  Json operator()(const Tensor& value) const {
    Json stored = describe_type(value.type());
    stored["offset"] = append(value, data);
    return {{"tensor", stored}};
  }
};

Attribute load_attribute(const Json& stored, std::string_view data) {
  if (stored.contains("int")) {
    return stored["int"].get<int64_t>();
  }
  if (stored.contains("float")) {
    return load_float(stored["float"]);
  }
  if (stored.contains("string")) {
    return stored["string"].get<std::string>();
  }
  if (stored.contains("ints")) {
    return stored["ints"].get<std::vector<int64_t>>();
  }
  if (stored.contains("strings")) {
    return stored["strings"].get<std::vector<std::string>>();
  }
  if (stored.contains("floats")) {
    std::vector<float> values;
    std::ranges::transform(stored["floats"], std::back_inserter(values), load_float);
    return values;
  }
  if (stored.contains("type")) {
    return read_type(stored["type"]);
  }
  if (stored.contains("graph")) {
    return Subgraph{std::make_shared<const Graph>(load_graph(stored["graph"], data))};
  }
  return load_tensor(stored.at("tensor"), data);
}

Json store_graph(const Graph& graph, std::string& data) {
  Json nodes = Json::array();
  for (const Node& node : graph.nodes) {
    Json attributes = Json::object();
    for (const auto& [name, value] : node.attributes) {
      attributes[name] = std::visit(AttributeStorer{data}, value);
    }
    nodes.push_back({{"name", node.name},
                     {"op", public_name(node.op)},
                     {"inputs", node.inputs},
                     {"outputs", node.outputs},
                     {"attributes", attributes}});
  }
  Json values = Json::object();
  for (const auto& [name, value] : graph.values) {
    Json stored = describe_type(value.type);
    stored["constant"] = value.constant;
    if (value.data) {
      stored["offset"] = append(*value.data, data);
    }
    values[name] = std::move(stored);
  }
  return {{"opset", graph.opset},
          {"inputs", graph.inputs},
          {"outputs", graph.outputs},
          {"nodes", nodes},
          {"values", values}};
}

Graph load_graph(const Json& stored, std::string_view data) {
  Graph graph{
      .opset = stored.at("opset"), .inputs = stored.at("inputs"), .outputs = stored.at("outputs")};
  for (const Json& each : stored.at("nodes")) {
    Node node{each.at("name"), each.at("op"), each.at("inputs"), each.at("outputs")};
    for (const auto& [name, value] : each.at("attributes").items()) {
      node.attributes.emplace(name, load_attribute(value, data));
    }
    graph.nodes.push_back(std::move(node));
  }
  for (const auto& [name, value] : stored.at("values").items()) {
    graph.values[name] = {
        read_type(value), value.at("constant"),
        value.contains("offset") ? std::optional(load_tensor(value, data)) : std::nullopt};
  }
  return graph;
}

}  // namespace

Json describe_type(const TensorType& type) {
  Json json{{"dtype", name_of(type.dtype)}, {"shape", type.shape}};
  if (type.quantisation) {
    json["quantisation"] = {{"scales", type.quantisation->scales},
                            {"zero_point", type.quantisation->zero_point},
                            {"axis", type.quantisation->axis}};
    if (const Quantisation& blocks = *type.quantisation; blocks.in_blocks()) {
      json["quantisation"].update({{"block", blocks.block},
                                   {"zero_points", blocks.zero_points},
                                   {"real_type", name_of(blocks.real_type)},
                                   {"scale_type", name_of(blocks.scale_type)}});
    }
  }
  if (type.sequence_length) {
    json["sequence_length"] = *type.sequence_length;
  }
  if (!type.item_shapes.empty()) {
    json["item_shapes"] = type.item_shapes;
  }
  if (type.is_optional) {
    json["optional"] = true;
  }
  if (!type.is_exact()) {
    json["sizes"] = names_of_sizes.at(static_cast<size_t>(type.sizes));
  }
  return json;
}

TensorType read_type(const Json& json) {
  const auto dtype_in = [](const Json& name) {
    const std::optional<DType> dtype = parse_dtype(name.get<std::string>());
    if (!dtype) {
      throw InputError("unknown type {}", to_text(name));
    }
    return *dtype;
  };
  TensorType type{dtype_in(json.at("dtype")), json.at("shape")};
  if (json.contains("quantisation")) {
    const Json& each = json["quantisation"];
    type.quantisation = {each.at("scales"), each.at("zero_point"), each.at("axis")};
    if (each.contains("block")) {
      each["block"].get_to(type.quantisation->block);
      each.at("zero_points").get_to(type.quantisation->zero_points);
      type.quantisation->real_type = dtype_in(each.at("real_type"));
      type.quantisation->scale_type = dtype_in(each.at("scale_type"));
    }
  }
  if (json.contains("sequence_length")) {
    type.sequence_length = json["sequence_length"].get<int64_t>();
  }
  type.item_shapes = json.value("item_shapes", std::vector<Shape>());
  type.is_optional = json.value("optional", false);
  const std::string sizes = json.value("sizes", "exact");
  const auto named = enumerator_named<Sizes>(names_of_sizes, sizes);
  if (!named) {
    throw InputError("sizes are '{}', not one of {}", sizes, fmt::join(names_of_sizes, ", "));
  }
  type.sizes = *named;
  return type;
}

Json store_case(const Case& test, std::string& data) {
  Json stored = store_graph(test.graph, data);
  stored["subject"] = test.subject;
  stored["options"] = test.options;
  stored["has_inputs"] = !test.inputs.empty();
  return stored;
}

Case load_case(const std::string& id, const Json& stored, std::string_view data) {
  Case test{id, load_graph(stored, data), stored.at("subject"), stored.at("options")};
  if (stored.at("has_inputs").get<bool>()) {
    for (const std::string& name : test.graph.inputs) {
      test.inputs.push_back(test.graph.value(name).data.value());
    }
  }
  return test;
}

}  // namespace opsweep
