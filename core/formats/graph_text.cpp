#include "core/formats/graph_text.h"

#include <algorithm>

#include "core/formats/onnx_functions.h"
#include "core/formats/onnx_messages.h"
#include "core/formats/onnx_text.h"
#include "core/formats/onnx_text_scanner.h"
#include "core/formats/onnx_types.h"
#include "core/ops/operator.h"

namespace opsweep {
namespace {

TensorType fixed_tensor_type(const onnx::ValueInfoProto& value) {
  const auto& declared = value.type().tensor_type();
  if (!declared.has_shape()) {
    throw InputError("'{0}' needs a tensor's type and sizes, as in float[2, 3] {0}", value.name());
  }
  TensorType type{dtype_from_onnx(declared.elem_type())};
  for (const auto& size : declared.shape().dim()) {
    if (!size.has_dim_value() || size.dim_value() < 1) {
      throw InputError("the sizes of '{}' must be numbers from 1", value.name());
    }
    type.shape.push_back(size.dim_value());
  }
  element_count(type.shape);  // throws for a size that overflows
  return type;
}

Graph graph_with_declared_values(const onnx::GraphProto& proto) {
  Graph graph = read_onnx_graph(proto);
  graph.inputs.clear();
  for (const onnx::ValueInfoProto& input : proto.input()) {
    if (std::ranges::count(graph.inputs, input.name()) > 0) {
      throw InputError("tensor '{}' is defined twice", input.name());
    }
    Value& value = graph.values[input.name()];
    if (!value.constant) {
      value.type = fixed_tensor_type(input);
      graph.inputs.push_back(input.name());
    }
  }
  for (const onnx::ValueInfoProto& value : proto.value_info()) {
    if (graph.producer(value.name()) == nullptr && !graph.values.contains(value.name())) {
      graph.values[value.name()] = {fixed_tensor_type(value), true};
    }
  }
  return graph;
}

/// Gives each node a name of its own, and returns where each is written.
std::map<std::string, std::string> name_written_nodes(OnnxText& text) {
  std::map<std::string, std::string> places;
  for (size_t i = 0; onnx::NodeProto& node : *text.model.mutable_graph()->mutable_node()) {
    if (node.name().empty()) {
      node.set_name(fmt::format("{}_{}", node.op_type(), i));
    }
    const std::string& place = text.graph.nodes.at(i++);
    if (!places.emplace(node.name(), place).second) {
      throw InputError("{}: another node is named '{}'", place, node.name());
    }
  }
  return places;
}

void check_written_operators(const OnnxText& text) {
  for (size_t i = 0; const onnx::NodeProto& node : text.model.graph().node()) {
    const std::string& place = text.graph.nodes.at(i++);
    try {
      find_operator(OperatorName{node.domain(), node.op_type()}.key());
    } catch (const InputError& error) {
      throw InputError("{}: {}", place, error.what());
    }
  }
}

}  // namespace

GraphText parse_graph_text(std::string_view text, const std::string& file, size_t first_line,
                           const OwnOperators& own) {
  // Empty lines make the parser count from the top of the file.
  OnnxText parsed = parse_onnx_model_text(std::string(first_line - 1, '\n').append(text), file);
  if (!parsed.functions.empty()) {
    throw InputError("{}: expected one graph, and no function", parsed.functions[0].start);
  }
  int64_t opset = 0;
  for (const auto& import : parsed.model.opset_import()) {
    opset = is_standard_domain(import.domain()) ? import.version() : opset;
  }
  GraphText result{.places = name_written_nodes(parsed)};
  adopt_own_operators(own, parsed.model);
  check_written_operators(parsed);
  try {
    if (opset < 0 || opset > newest_opset) {
      throw InputError("opset {} is outside the supported {} to {}", opset, oldest_opset,
                       newest_opset);
    }
    result.graph = graph_with_declared_values(parsed.model.graph());
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", file, first_line, error.what());
  }
  result.graph.opset = static_cast<int>(opset);
  return result;
}

}  // namespace opsweep
