#include "core/formats/onnx_writer.h"

#include <set>

#include "core/formats/onnx_contrib.h"
#include "core/formats/onnx_messages.h"
#include "core/formats/onnx_tensor.h"
#include "core/formats/standard_graph.h"
#include "core/operator_name.h"
#include "core/version.h"

namespace opsweep {
namespace {

using onnx::AttributeProto;

/// The lowest IR version that carries the opset, so that old runtimes load old opsets.
int ir_version_for(int opset) {
  constexpr std::pair<int, int> first_opsets[] = {{28, 14}, {25, 13}, {24, 12}, {23, 11}, {21, 10},
                                                  {19, 9},  {15, 8},  {12, 7},  {11, 6},  {10, 5}};
  for (const auto& [first, ir_version] : first_opsets) {
    if (opset >= first) {
      return ir_version;
    }
  }
  return 4;  // the first where weights need not be listed among the inputs
}

void write_graph(const Graph& graph, onnx::GraphProto& proto);

void write_type(const TensorType& type, onnx::TypeProto& proto) {
  onnx::TypeProto* element = &proto;
  if (type.is_optional) {
    element = element->mutable_optional_type()->mutable_elem_type();
  }
  if (type.sequence_length) {
    element = element->mutable_sequence_type()->mutable_elem_type();
  }
  auto& tensor = *element->mutable_tensor_type();
  tensor.set_elem_type(onnx_type(type.dtype));
  if (type.sizes == Sizes::unranked || !type.item_shapes.empty()) {
    return;
  }
  auto& shape = *tensor.mutable_shape();
  for (const int64_t size : type.shape) {
    auto& dimension = *shape.add_dim();
    if (type.sizes != Sizes::open) {
      dimension.set_dim_value(size);
    }
  }
}

struct AttributeWriter {
  AttributeProto& proto;

  void operator()(int64_t value) const {
    proto.set_type(AttributeProto::INT);
    proto.set_i(value);
  }
  void operator()(float value) const {
    proto.set_type(AttributeProto::FLOAT);
    proto.set_f(value);
  }
  void operator()(const std::string& value) const {
    proto.set_type(AttributeProto::STRING);
    proto.set_s(value);
  }
  void operator()(const std::vector<int64_t>& values) const {
    proto.set_type(AttributeProto::INTS);
    proto.mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<float>& values) const {
    proto.set_type(AttributeProto::FLOATS);
    proto.mutable_floats()->Add(values.begin(), values.end());
  }
  void operator()(const std::vector<std::string>& values) const {
    proto.set_type(AttributeProto::STRINGS);
    proto.mutable_strings()->Add(values.begin(), values.end());
  }
  void operator()(const Tensor& value) const {
    proto.set_type(AttributeProto::TENSOR);
    write_tensor(value, *proto.mutable_t());
  }
  void operator()(const TensorType& value) const {
    proto.set_type(AttributeProto::TYPE_PROTO);
    write_type(value, *proto.mutable_tp());
  }
  void operator()(const Subgraph& value) const {
    proto.set_type(AttributeProto::GRAPH);
    write_graph(*value.graph, *proto.mutable_g());
  }
};

void write_sparse(const Node& node, const std::string& name, AttributeProto& proto) {
  proto.set_type(AttributeProto::SPARSE_TENSOR);
  auto& sparse = *proto.mutable_sparse_tensor();
  write_tensor(std::get<Tensor>(node.attributes.at(name)), *sparse.mutable_values());
  write_tensor(std::get<Tensor>(node.attributes.at(name + ".indices")), *sparse.mutable_indices());
  const auto& dims = std::get<Shape>(node.attributes.at(name + ".dims"));
  sparse.mutable_dims()->Add(dims.begin(), dims.end());
}

void write_node(const Node& node, onnx::NodeProto& proto) {
  const auto [domain, type] = OperatorName::of(node.op);
  proto.set_name(node.name);
  proto.set_op_type(type);
  if (!domain.empty()) {
    proto.set_domain(domain);
  }
  proto.mutable_input()->Add(node.inputs.begin(), node.inputs.end());
  proto.mutable_output()->Add(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : node.attributes) {
    if (name.find('.') != std::string::npos) {
      continue;  // a part of a sparse tensor
    }
    AttributeProto& attribute = *proto.add_attribute();
    attribute.set_name(name);
    if (node.attributes.contains(name + ".indices")) {
      write_sparse(node, name, attribute);
    } else {
      std::visit(AttributeWriter{attribute}, value);
    }
  }
}

void write_value_info(const Graph& graph, const std::string& name, onnx::ValueInfoProto& proto) {
  proto.set_name(name);
  write_type(graph.value(name).type, *proto.mutable_type());
}

void write_graph(const Graph& graph, onnx::GraphProto& proto) {
  proto.set_name("opsweep");
  for (const std::string& name : graph.inputs) {
    write_value_info(graph, name, *proto.add_input());
  }
  std::set<std::string> defined(graph.inputs.begin(), graph.inputs.end());
  const auto define = [&](const std::string& name) {
    // A body lacks the values that it takes from the graphs around it.
    if (!graph.values.contains(name) || !defined.insert(name).second) {
      return;
    }
    // A placement-only case has constants without data, which become inputs.
    if (const std::optional<Tensor>& data = graph.value(name).data) {
      onnx::TensorProto& initializer = *proto.add_initializer();
      initializer.set_name(name);
      write_tensor(*data, initializer);
    } else {
      write_value_info(graph, name, *proto.add_input());
    }
  };
  for (const Node& node : graph.nodes) {
    std::ranges::for_each(node.reads(), define);
    defined.insert(node.outputs.begin(), node.outputs.end());
    write_node(node, *proto.add_node());
  }
  for (const std::string& name : graph.outputs) {
    define(name);
    write_value_info(graph, name, *proto.add_output());
  }
}

void declare_symbols(const OpenAxes& open, onnx::ValueInfoProto& value) {
  const auto symbols = open.find(value.name());
  if (symbols == open.end() || !value.type().tensor_type().has_shape()) {
    return;
  }
  auto& shape = *value.mutable_type()->mutable_tensor_type()->mutable_shape();
  for (int axis = 0; axis < shape.dim_size(); ++axis) {
    if (const std::string& symbol = symbols->second.at(axis); !symbol.empty()) {
      shape.mutable_dim(axis)->set_dim_param(symbol);
    }
  }
}

}  // namespace

void write_onnx_node(const Node& node, onnx::NodeProto& proto) { write_node(node, proto); }

std::string write_onnx(const Graph& graph, const OpenAxes& open) {
  const Graph standard = to_standard_graph(graph);
  onnx::ModelProto model;
  model.set_ir_version(ir_version_for(standard.opset));
  model.set_producer_name("opsweep");
  model.set_producer_version(std::string(version()));
  write_graph(standard, *model.mutable_graph());
  for (onnx::ValueInfoProto& input : *model.mutable_graph()->mutable_input()) {
    declare_symbols(open, input);
  }
  for (onnx::ValueInfoProto& output : *model.mutable_graph()->mutable_output()) {
    declare_symbols(open, output);
  }
  unqualify_contrib_nodes(*model.mutable_graph());
  std::set<std::string> domains{""};
  for (const onnx::NodeProto& node : model.graph().node()) {
    domains.insert(node.domain());
  }
  for (const std::string& domain : domains) {
    auto& import = *model.add_opset_import();
    import.set_domain(domain);
    import.set_version(domain.empty() ? standard.opset : 1);
  }
  for (const Node& node : standard.nodes) {
    if (const NodeView view(standard, node); view.op().function) {
      add_definition(view, model);
    }
  }
  return model.SerializeAsString();
}

std::string write_onnx_tensor(const std::string& name, const Tensor& tensor) {
  onnx::TensorProto proto;
  proto.set_name(name);
  write_tensor(tensor, proto);
  return proto.SerializeAsString();
}

}  // namespace opsweep
