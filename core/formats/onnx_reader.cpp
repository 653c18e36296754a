#include "core/formats/onnx_reader.h"

#include <climits>
#include <set>

#include "core/formats/onnx_contrib.h"
#include "core/formats/onnx_early_opsets.h"
#include "core/formats/onnx_functions.h"
#include "core/formats/onnx_messages.h"
#include "core/formats/onnx_sparse.h"
#include "core/formats/onnx_tensor.h"
#include "core/links.h"
#include "core/ops/microsoft/contrib.h"
#include "core/ops/operator.h"
#include "core/ops/own_operator.h"
#include "core/values.h"

namespace opsweep {
namespace {

using onnx::AttributeProto;

/// A model that only calls functions need not import the standard itself.
int opset_of(const onnx::ModelProto& model) {
  auto imports = model.opset_import();
  for (const onnx::FunctionProto& function : model.functions()) {
    imports.MergeFrom(function.opset_import());
  }
  for (const auto& import : imports) {
    if (is_standard_domain(import.domain())) {
      if (import.version() < oldest_opset || import.version() > newest_opset) {
        throw InputError("opset {} is outside the supported {} to {}", import.version(),
                         oldest_opset, newest_opset);
      }
      return static_cast<int>(import.version());
    }
  }
  // Nor need one of ONNX Runtime's own operators, whose parts then get an opset with their types.
  if (std::ranges::any_of(imports, [](auto& each) { return each.domain() == microsoft::domain; })) {
    return traits_of(DType::int4).first_opset;
  }
  throw InputError("the model names no ONNX opset");
}

Graph read_graph(const onnx::GraphProto& proto, const std::filesystem::path& folder);

/// Sizes that the file leaves open stand as 1.
TensorType read_value_type(const onnx::TypeProto& proto, const std::string& owner) {
  const onnx::TypeProto& held =
      proto.has_optional_type() ? proto.optional_type().elem_type() : proto;
  const onnx::TypeProto& item = held.has_sequence_type() ? held.sequence_type().elem_type() : held;
  if (!item.has_tensor_type()) {
    throw InputError("{} is not a tensor, a sequence of tensors, or an optional of either", owner);
  }
  const auto& declared = item.tensor_type();
  TensorType type{.dtype = dtype_from_onnx(declared.elem_type()),
                  .is_optional = proto.has_optional_type(),
                  .sizes = declared.has_shape() ? Sizes::exact : Sizes::unranked};
  for (const auto& dimension : declared.shape().dim()) {
    const bool fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    type.shape.push_back(fixed ? dimension.dim_value() : 1);
    type.sizes = fixed ? type.sizes : Sizes::open;
  }
  element_count(type.shape);  // throws for a size that overflows
  return held.has_sequence_type() ? open_sequence_type(type) : type;
}

void read_attribute(const AttributeProto& proto, const std::filesystem::path& folder, Node& node) {
  Attribute& value = node.attributes[proto.name()];
  switch (proto.type()) {
    case AttributeProto::INT:
      value = proto.i();
      break;
    case AttributeProto::FLOAT:
      value = proto.f();
      break;
    case AttributeProto::STRING:
      value = proto.s();
      break;
    case AttributeProto::INTS:
      value = std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
      break;
    case AttributeProto::FLOATS:
      value = std::vector<float>(proto.floats().begin(), proto.floats().end());
      break;
    case AttributeProto::STRINGS:
      value = std::vector<std::string>(proto.strings().begin(), proto.strings().end());
      break;
    case AttributeProto::TENSOR:
      value = read_tensor(proto.t(), folder);
      break;
    case AttributeProto::GRAPH:
      value = Subgraph{std::make_shared<const Graph>(read_graph(proto.g(), folder))};
      break;
    case AttributeProto::TYPE_PROTO:
      value =
          read_value_type(proto.tp(), fmt::format("{}: the type '{}'", node.name, proto.name()));
      break;
    case AttributeProto::SPARSE_TENSOR: {
      const auto& sparse = proto.sparse_tensor();
      value = read_tensor(sparse.values(), folder);
      node.attributes[proto.name() + ".indices"] = read_tensor(sparse.indices(), folder);
      node.attributes[proto.name() + ".dims"] = Shape(sparse.dims().begin(), sparse.dims().end());
      break;
    }
    default:
      throw InputError("{} ({}): attribute '{}' has the unsupported kind {}", node.name, node.op,
                       proto.name(), AttributeProto::AttributeType_Name(proto.type()));
  }
}

Node read_node(const onnx::NodeProto& proto, size_t position, const std::filesystem::path& folder) {
  Node node{
      proto.name(),
      is_standard_domain(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
      {proto.input().begin(), proto.input().end()},
      {proto.output().begin(), proto.output().end()}};
  if (node.name.empty()) {
    node.name = fmt::format("{}_{}", proto.op_type(), position);
  }
  if (known_operator(node.op) != nullptr) {
    for (const AttributeProto& attribute : proto.attribute()) {
      read_attribute(attribute, folder, node);
    }
  }
  return node;
}

void require_known_operators(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    try {
      find_operator(node.op);
    } catch (const InputError& error) {
      throw InputError("{}: {}", node.name, error.what());
    }
    for (const Graph* body : node.bodies()) {
      require_known_operators(*body);
    }
  }
}

/// Nothing else can tell the types of an unknown operator's results.
void read_declared_results(const onnx::GraphProto& proto, Graph& graph) {
  const Links links(graph);
  for (const auto* declared : {&proto.value_info(), &proto.output()}) {
    for (const onnx::ValueInfoProto& value : *declared) {
      const Node* producer = links.producer(value.name());
      if (producer != nullptr && known_operator(producer->op) == nullptr &&
          value.type().tensor_type().has_shape()) {
        graph.values[value.name()].type =
            read_value_type(value.type(), fmt::format("'{}'", value.name()));
      }
    }
  }
}

TensorType input_type(const onnx::ValueInfoProto& input, const InputShapes& given) {
  if (!input.type().has_tensor_type()) {
    return read_value_type(input.type(), fmt::format("input '{}'", input.name()));
  }
  const auto& declared = input.type().tensor_type();
  TensorType type{dtype_from_onnx(declared.elem_type())};
  std::vector<std::string> spelling;
  bool known = declared.has_shape();
  for (const auto& dimension : declared.shape().dim()) {
    const bool fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    known = known && fixed;
    type.shape.push_back(dimension.dim_value());
    spelling.push_back(fixed ? std::to_string(dimension.dim_value())
                             : fmt::format("<{}>", dimension.dim_param()));
  }
  if (const auto shape = given.find(input.name()); shape != given.end()) {
    if (declared.has_shape() && shape->second.size() != type.shape.size()) {
      throw InputError("input '{}' has rank {}, so its shape cannot be {}", input.name(),
                       type.shape.size(), to_string(shape->second));
    }
    type.shape = shape->second;
  } else if (!known) {
    throw InputError("input '{0}' has symbolic dimensions: set them with --input-shape {0}={1}",
                     input.name(), fmt::join(spelling, "x"));
  }
  element_count(type.shape);  // throws for a size that overflows
  return type;
}

/// Puts each node after its producers, keeping the file's order where it allows.
void sort_nodes(Graph& graph) {
  std::map<std::string_view, size_t> producers;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : graph.nodes[i].outputs) {
      if (!name.empty() && (graph.values.contains(name) || !producers.emplace(name, i).second)) {
        throw InputError("tensor '{}' is defined twice", name);
      }
    }
  }
  std::vector<std::vector<size_t>> readers(graph.nodes.size());
  std::vector<size_t> waiting(graph.nodes.size());
  std::set<size_t> ready;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& name : graph.nodes[i].reads()) {
      if (const auto producer = producers.find(name); producer != producers.end()) {
        readers[producer->second].push_back(i);
        ++waiting[i];
      }
    }
    if (waiting[i] == 0) {
      ready.insert(i);
    }
  }
  std::vector<Node> sorted;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    sorted.push_back(std::move(graph.nodes[next]));
    for (const size_t reader : readers[next]) {
      if (--waiting[reader] == 0) {
        ready.insert(reader);
      }
    }
  }
  for (size_t i = 0; i < waiting.size(); ++i) {
    if (waiting[i] > 0) {
      throw InputError("the graph has a cycle at or before node '{}'", graph.nodes[i].name);
    }
  }
  graph.nodes = std::move(sorted);
}

int nesting_of(const Graph& graph) {
  int depth = 0;
  for (const Node& node : graph.nodes) {
    for (const Graph* body : node.bodies()) {
      depth = std::max(depth, 1 + nesting_of(*body));
    }
  }
  return depth;
}

/// Its inputs have no types yet: those of a body come from the node that runs it.
Graph read_graph(const onnx::GraphProto& proto, const std::filesystem::path& folder) {
  Graph graph;
  for (const onnx::TensorProto& initializer : proto.initializer()) {
    Tensor data = read_tensor(initializer, folder);
    graph.values[initializer.name()] = {type_of(initializer), true, std::move(data)};
  }
  read_sparse_initializers(proto, folder, graph);
  for (const onnx::ValueInfoProto& input : proto.input()) {
    // Old exporters list the weights among the inputs.
    if (graph.values.try_emplace(input.name()).second) {
      graph.inputs.push_back(input.name());
    }
  }
  for (const onnx::NodeProto& node : proto.node()) {
    graph.nodes.push_back(read_node(node, graph.nodes.size(), folder));
  }
  for (const onnx::ValueInfoProto& output : proto.output()) {
    graph.outputs.push_back(output.name());
  }
  sort_nodes(graph);
  return graph;
}

}  // namespace

Graph read_onnx_graph(const onnx::GraphProto& proto) {
  Graph graph = read_graph(proto, {});
  require_known_operators(graph);
  return graph;
}

std::set<std::filesystem::path> external_data_of(std::string_view bytes,
                                                 const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  onnx::ModelProto model;
  if (bytes.size() > INT_MAX || bytes.find("location") == std::string_view::npos ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return files;
  }
  for (const onnx::TensorProto& tensor : model.graph().initializer()) {
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
      files.insert(external_file(tensor, folder));
    }
  }
  return files;
}

Graph parse_onnx(std::string_view bytes, const InputShapes& input_shapes,
                 const std::filesystem::path& folder, const OwnOperators& own,
                 UnknownNodes unknown) {
  onnx::ModelProto model;
  if (bytes.size() > INT_MAX ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
    throw InputError("not an ONNX model, or a truncated one");
  }
  adopt_own_operators(own, model);
  const int opset = opset_of(model);
  inline_functions(model, opset);
  respell_early_nodes(*model.mutable_graph(), opset);
  check_sparse_size(model.graph());
  qualify_contrib_nodes(*model.mutable_graph(), opset);
  Graph graph = read_graph(model.graph(), folder);
  graph.opset = opset;
  if (unknown == UnknownNodes::refused) {
    require_known_operators(graph);
  } else {
    read_declared_results(model.graph(), graph);
  }
  // A loop's body is typed once for each time that its carried types widen.
  constexpr int deepest_body = 16;
  if (nesting_of(graph) > deepest_body) {
    throw InputError("its subgraphs nest more than {} deep", deepest_body);
  }
  for (const onnx::ValueInfoProto& input : model.graph().input()) {
    if (Value& value = graph.value(input.name()); !value.constant) {
      value.type = input_type(input, input_shapes);
    }
  }
  for (const auto& [name, shape] : input_shapes) {
    if (std::ranges::find(graph.inputs, name) == graph.inputs.end()) {
      throw InputError("the model has no input '{}'; its inputs are {}", name,
                       fmt::join(graph.inputs, ", "));
    }
  }
  return graph;
}

}  // namespace opsweep
