#include "core/formats/onnx_reader.h"

#include <climits>
#include <set>

#include "core/formats/onnx_contrib.h"
#include "core/formats/onnx_declarations.h"
#include "core/formats/onnx_early_opsets.h"
#include "core/formats/onnx_functions.h"
#include "core/formats/onnx_messages.h"
#include "core/formats/onnx_sparse.h"
#include "core/formats/onnx_tensor.h"
#include "core/host_memory.h"
#include "core/ops/microsoft/contrib.h"
#include "core/ops/operator.h"
#include "core/ops/own_operator.h"
#include "core/ops/unknown_operator.h"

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
  // Nor need one of other domains' operators. ONNX Runtime's get an opset with their parts' types.
  if (!imports.empty()) {
    return traits_of(DType::int4).first_opset;
  }
  throw InputError("the model names no ONNX opset");
}

/// How a file's graphs are read.
struct OnnxSource {
  std::filesystem::path model_path;
  UnknownNodes unknown = UnknownNodes::refused;
};

Graph read_graph(const onnx::GraphProto& proto, const OnnxSource& source);

void read_attribute(const AttributeProto& proto, const OnnxSource& source, Node& node) {
  const std::filesystem::path& model_path = source.model_path;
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
      value = read_tensor(proto.t(), model_path);
      break;
    case AttributeProto::GRAPH:
      value = Subgraph{std::make_shared<const Graph>(read_graph(proto.g(), source))};
      break;
    case AttributeProto::TYPE_PROTO:
      value =
          read_value_type(proto.tp(), fmt::format("{}: the type '{}'", node.name, proto.name()));
      break;
    case AttributeProto::SPARSE_TENSOR: {
      const auto& sparse = proto.sparse_tensor();
      value = read_tensor(sparse.values(), model_path);
      node.attributes[proto.name() + ".indices"] = read_tensor(sparse.indices(), model_path);
      node.attributes[proto.name() + ".dims"] = Shape(sparse.dims().begin(), sparse.dims().end());
      break;
    }
    default:
      throw InputError("{} ({}): attribute '{}' has the unsupported kind {}", node.name, node.op,
                       proto.name(), AttributeProto::AttributeType_Name(proto.type()));
  }
}

/// Strings have a type, for the sake of placement, but no values.
bool has_readable_values(const onnx::TensorProto& tensor) {
  return is_readable(tensor.data_type()) && tensor.data_type() != onnx::TensorProto::STRING;
}

/// Why opsweep cannot read the node, if it cannot.
std::optional<std::string> obstacle_in(const onnx::NodeProto& proto, const std::string& op) {
  if (known_operator(op) == nullptr) {
    return fmt::format("opsweep does not know the operator {}", op);
  }
  for (const AttributeProto& attribute : proto.attribute()) {
    if ((attribute.has_t() && !has_readable_values(attribute.t())) ||
        (op == "Constant" && attribute.name().starts_with("value_string")) ||
        (op == "Cast" && attribute.name() == "to" &&
         !is_readable(static_cast<int>(attribute.i())))) {
      return "it gives values of a type that opsweep does not have";
    }
  }
  return std::nullopt;
}

Node read_node(const onnx::NodeProto& proto, size_t position, const OnnxSource& source) {
  Node node{
      proto.name(),
      is_standard_domain(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
      {proto.input().begin(), proto.input().end()},
      {proto.output().begin(), proto.output().end()}};
  if (node.name.empty()) {
    node.name = fmt::format("{}_{}", proto.op_type(), position);
  }
  if (source.unknown == UnknownNodes::refused && known_operator(node.op) == nullptr) {
    throw InputError("{}: unknown operator '{}'{}", node.name, node.op,
                     suggestion(node.op, operators().names()));
  }
  if (source.unknown == UnknownNodes::kept) {
    if (const std::optional<std::string> obstacle = obstacle_in(proto, node.op)) {
      mark_unknown(node, *obstacle);
      return node;
    }
  }
  for (const AttributeProto& attribute : proto.attribute()) {
    read_attribute(attribute, source, node);
  }
  for (const Graph* body : node.bodies()) {
    const auto inner = std::ranges::find_if(body->nodes, is_unknown, &Node::op);
    if (inner != body->nodes.end()) {
      mark_unknown(node, fmt::format("in its body, {}: {}", inner->name, why_unknown(*inner)));
      break;
    }
  }
  return node;
}

/// The inputs of a body need state no type.
bool is_foreign(const onnx::ValueInfoProto& input) {
  return input.type().has_map_type() ||
         (input.type().tensor_type().elem_type() != 0 && !is_readable(input.type()));
}

/// Marks the nodes that read a value which has only a stand-in for its type.
void mark_readers(const std::set<std::string>& foreign, Graph& graph) {
  for (Node& node : graph.nodes) {
    for (const std::string& name : node.reads()) {
      if (foreign.contains(name) && !is_unknown(node.op)) {
        mark_unknown(node, fmt::format("'{}' has a type that opsweep does not have", name));
      }
    }
  }
}

/// Weights that would fill the memory are left in their files. Shapes and timing need none.
bool has_room_for_weights(const onnx::GraphProto& proto) {
  double bytes = 0;
  for (const onnx::TensorProto& initializer : proto.initializer()) {
    if (initializer.data_location() == onnx::TensorProto::EXTERNAL) {
      bytes += static_cast<double>(type_of(initializer).bytes());
    }
  }
  return bytes == 0 || 2 * bytes < static_cast<double>(host_memory_bytes());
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
Graph read_graph(const onnx::GraphProto& proto, const OnnxSource& source) {
  constexpr int64_t largest_parameter = 1 << 16;
  const bool keeps_unknown = source.unknown == UnknownNodes::kept;
  const bool reads_weights = !keeps_unknown || has_room_for_weights(proto);
  Graph graph;
  std::set<std::string> foreign;
  for (const onnx::TensorProto& initializer : proto.initializer()) {
    Value& value = graph.values[initializer.name()] = {.constant = true};
    if (keeps_unknown && !has_readable_values(initializer)) {
      foreign.insert(initializer.name());
    } else if (reads_weights || type_of(initializer).elements() <= largest_parameter) {
      value.data = read_tensor(initializer, source.model_path);
      value.type = type_of(initializer);
    } else {
      value.type = type_of(initializer);
    }
  }
  read_sparse_initializers(proto, source.model_path, graph);
  for (const onnx::ValueInfoProto& input : proto.input()) {
    // Old exporters list the weights among the inputs.
    if (graph.values.try_emplace(input.name()).second) {
      graph.inputs.push_back(input.name());
    }
    if (keeps_unknown && is_foreign(input)) {
      foreign.insert(input.name());
    }
  }
  for (const onnx::NodeProto& node : proto.node()) {
    graph.nodes.push_back(read_node(node, graph.nodes.size(), source));
  }
  for (const onnx::ValueInfoProto& output : proto.output()) {
    graph.outputs.push_back(output.name());
  }
  mark_readers(foreign, graph);
  sort_nodes(graph);
  return graph;
}

onnx::ModelProto parse_model_proto(std::string_view bytes) {
  onnx::ModelProto model;
  if (bytes.size() > INT_MAX ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
    throw InputError("not an ONNX model, or a truncated one");
  }
  return model;
}

/// Only these may turn out to have a node that cannot be typed through no fault of the file.
bool has_other_than_standard_nodes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    return is_unknown(node.op) || !find_operator(node.op).domain.empty();
  });
}

}  // namespace

Graph read_onnx_graph(const onnx::GraphProto& proto) { return read_graph(proto, {}); }

std::vector<DeclaredInput> onnx_inputs(std::string_view bytes) {
  return declared_inputs(parse_model_proto(bytes).graph());
}

std::set<std::filesystem::path> external_data_of(std::string_view bytes,
                                                 const std::filesystem::path& model_path) {
  std::set<std::filesystem::path> files;
  onnx::ModelProto model;
  if (bytes.size() > INT_MAX || bytes.find("location") == std::string_view::npos ||
      !model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return files;
  }
  for (const onnx::TensorProto& tensor : model.graph().initializer()) {
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
      files.insert(external_file(tensor, model_path));
    }
  }
  return files;
}

Graph parse_onnx(std::string_view bytes, const InputShapes& input_shapes,
                 const std::filesystem::path& model_path, const OwnOperators& own,
                 UnknownNodes unknown) {
  onnx::ModelProto model = parse_model_proto(bytes);
  adopt_own_operators(own, model);
  const int opset = opset_of(model);
  inline_functions(model, opset);
  respell_early_nodes(*model.mutable_graph(), opset);
  check_sparse_size(model.graph());
  qualify_contrib_nodes(*model.mutable_graph(), opset);
  Graph graph = read_graph(model.graph(), {model_path, unknown});
  graph.opset = opset;
  // A loop's body is typed once for each time that its carried types widen.
  constexpr int deepest_body = 16;
  if (nesting_of(graph) > deepest_body) {
    throw InputError("its subgraphs nest more than {} deep", deepest_body);
  }
  for (const onnx::ValueInfoProto& input : model.graph().input()) {
    Value& value = graph.value(input.name());
    if (unknown == UnknownNodes::kept && is_foreign(input)) {
      value.type.sizes = Sizes::unranked;
    } else if (!value.constant) {
      value.type = input_type(input, input_shapes);
    }
  }
  if (unknown == UnknownNodes::kept && has_other_than_standard_nodes(graph)) {
    read_declared_results(model.graph(), graph);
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
