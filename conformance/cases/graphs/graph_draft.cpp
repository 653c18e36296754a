#include "conformance/cases/graphs/graph_draft.h"

#include <algorithm>

#include "conformance/cases/case_space.h"
#include "conformance/cases/contents/fixed_encodings.h"
#include "conformance/cases/graphs/graph_data.h"
#include "core/links.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// One input of one node.
struct Reading {
  const Node* node;
  size_t input;

  const Operator& op() const { return find_operator(node->op); }
  const Operand& operand() const { return op().operand(input); }
};

std::vector<Reading> readings_of(const Graph& graph, const std::string& name) {
  std::vector<Reading> readings;
  for (const Node& node : graph.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == name) {
        readings.push_back({&node, i});
      }
    }
  }
  return readings;
}

size_t count_of_kind(const std::vector<Reading>& readings, OperandKind kind) {
  return std::ranges::count(readings, kind, [](const Reading& one) { return one.operand().kind; });
}

void name_nodes(Graph& graph) {
  std::set<std::string> taken;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    Node& node = graph.nodes[i];
    for (size_t number = i; node.name.empty() || !taken.insert(node.name).second; ++number) {
      node.name = fmt::format("{}_{}", public_name(node.op), number);
    }
  }
}

/// The inputs and constants, in the order in which they are first read.
std::vector<std::string> unproduced_values(const Graph& graph) {
  const Links links(graph);
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (links.producer(name) == nullptr && std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  };
  for (const Node& node : graph.nodes) {
    std::ranges::for_each(node.reads(), add);
  }
  std::ranges::for_each(graph.inputs, add);
  return names;
}

/// ONNX's lists of reals, such as Resize's scales, are float32 whatever the data are.
bool stays_single(const Reading& reading, const TensorType& type, DType dtype) {
  const Operand& operand = reading.operand();
  if (operand.own_types) {
    return !operand.own_types->contains(dtype);
  }
  return operand.kind == OperandKind::parameter && reading.op().domain.empty() &&
         type.shape.size() == 1 && type.elements() != 1;
}

void retype(Value& value, DType dtype) {
  value.type.dtype = dtype;
  if (value.data) {
    value.data = converted(*value.data, {dtype, value.data->shape()});
  }
}

void give_plain_type(Graph& graph, DType dtype) {
  for (const std::string& name : unproduced_values(graph)) {
    Value& value = graph.value(name);
    const auto stays = [&](const Reading& one) { return stays_single(one, value.type, dtype); };
    if (value.type.dtype == DType::float32 &&
        std::ranges::none_of(readings_of(graph, name), stays)) {
      retype(value, dtype);
    }
  }
  for (Node& node : graph.nodes) {
    for (auto& [name, attribute] : node.attributes) {
      if (auto* tensor = std::get_if<Tensor>(&attribute);
          tensor != nullptr && tensor->dtype() == DType::float32) {
        *tensor = converted(*tensor, {dtype, tensor->shape()});
      }
    }
    const OutputTypes types = infer_outputs({graph, node});
    for (size_t i = 0; i < types.size(); ++i) {
      if (!node.outputs[i].empty()) {
        retype(graph.value(node.outputs[i]), types[i].dtype);
      }
    }
  }
}

/// A bias is held in the unit of its reader's sums, so each reader needs its own.
void copy_shared_biases(Graph& graph) {
  for (Node& node : graph.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      std::string& name = node.inputs[i];
      if (!name.empty() && Reading{&node, i}.operand().kind == OperandKind::bias &&
          graph.value(name).constant && readings_of(graph, name).size() > 1) {
        const std::string copy = graph.unused_name(name);
        graph.values[copy] = graph.value(name);
        name = copy;
      }
    }
  }
}

/// Whether all the readers take it as weights whose output channels lie along one axis.
bool has_one_weight_axis(const Graph& graph, const std::vector<Reading>& readings) {
  std::set<int> axes;
  for (const Reading& reading : readings) {
    const Operator& op = reading.op();
    const bool is_weights = reading.operand().kind == OperandKind::weights && op.weight_axis;
    axes.insert(is_weights ? op.weight_axis({graph, *reading.node}) : -1);
  }
  return axes.size() == 1;
}

void give_codes_to(const Target& target, DType codes, const std::string& name, GraphDraft& draft) {
  Graph& graph = draft.graph;
  const std::vector<Reading> readings = readings_of(graph, name);
  const bool is_result = graph.producer(name) != nullptr;
  const size_t as_parameter = count_of_kind(readings, OperandKind::parameter);
  if (as_parameter == readings.size() && (!is_result || as_parameter > 0)) {
    return;
  }
  const bool is_bias = count_of_kind(readings, OperandKind::bias) > 0;
  if (as_parameter > 0 || (is_bias && (is_result || readings.size() > 1))) {
    throw InputError("no one quantisation suits all the uses of '{}'", name);
  }
  Value& value = graph.value(name);
  const bool is_weights = value.constant && !is_result &&
                          count_of_kind(readings, OperandKind::weights) == readings.size();
  value.type.dtype = is_bias      ? DType::int32
                     : is_weights ? target.weight_type.value_or(codes)
                                  : codes;
  value.type.quantisation.emplace();
  value.data.reset();
  if (!is_result && !has_one_weight_axis(graph, readings)) {
    draft.encodings[name] = {.dtype = value.type.dtype, .symmetric = !target.arithmetic.asymmetric};
  }
}

/// The plainest case of the node's row, if the row's builder makes nodes of that very operator.
std::optional<Graph> model_case(const Target& target, const CaseType& type, const NodeView& node,
                                Encodings& encodings) {
  const auto row =
      std::ranges::find(target.rows, target.row_for(node), [](const Row& each) { return &each; });
  if (row == target.rows.end()) {
    return std::nullopt;
  }
  CaseSpace space(target, *row);
  Params params = space.initial();
  params[CaseSpace::type_knob] =
      std::ranges::find(row->types, type.name, &CaseType::name) - row->types.begin();
  if (params[CaseSpace::type_knob] == std::ssize(row->types) || space.probe(params) == nullptr) {
    return std::nullopt;
  }
  const Draft draft = space.draft(params);
  encodings = demanded_encodings(draft);
  Graph graph = draft.graph();
  graph.nodes = {draft.subject_view().node()};
  return graph;
}

/// What an operator's definition demands of scales is known to its builder alone.
void borrow_encodings(const Target& target, const CaseType& type, const Node& node,
                      GraphDraft& draft) {
  Graph& graph = draft.graph;
  Encodings known;
  const std::optional<Graph> model = model_case(target, type, {graph, node}, known);
  if (!model) {
    return;
  }
  Renaming ours;
  const auto pair_up = [&](const std::vector<std::string>& from, const auto& to) {
    for (size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
      if (!from[i].empty() && !to[i].empty() && graph.value(to[i]).type.quantisation) {
        ours[from[i]] = to[i];
      }
    }
  };
  pair_up(model->nodes[0].inputs, node.inputs);
  pair_up(model->nodes[0].outputs, node.outputs);
  for (auto& [theirs, encoding] : known) {
    if (!ours.contains(theirs) || (!encoding.like.empty() && !ours.contains(encoding.like))) {
      continue;
    }
    const std::string& name = ours.at(theirs);
    const Node* producer = graph.producer(name);
    const bool is_ours_to_say =
        producer != nullptr ? producer == &node : graph.consumers(name).front() == &node;
    encoding.like = encoding.like.empty() ? "" : ours.at(encoding.like);
    if (is_ours_to_say && encoding.like != name && !draft.encodings.contains(name) &&
        graph.value(name).constant == model->value(theirs).constant) {
      graph.value(name).type.dtype = encoding.dtype;
      graph.value(name).type.quantisation = encoding.given.value_or(Quantisation());
      draft.encodings[name] = encoding;
    }
  }
}

void add_sources(GraphDraft& draft) {
  Graph& graph = draft.graph;
  for (const std::string& name : unproduced_values(graph)) {
    const std::vector<Reading> readings = readings_of(graph, name);
    Value& value = graph.value(name);
    if (value.is_evaluated() &&
        count_of_kind(readings, OperandKind::parameter) == readings.size()) {
      continue;
    }
    Source source{name};
    if (!readings.empty()) {
      source.kind = readings[0].operand().kind;
      source.domain = readings[0].operand().domain;
    }
    draft.sources.push_back(source);
    if (value.data) {
      draft.given.emplace(name, *value.data);
      value.data.reset();
    }
  }
}

void request_options(const Target& target, GraphDraft& draft) {
  for (const Node& node : draft.graph.nodes) {
    const NodeView view(draft.graph, node);
    const Row* row = target.row_for(view);
    for (const std::string& option : row != nullptr ? row->options() : std::vector<std::string>()) {
      if (standing(target.judge(view, {option}).documented) <
          standing(target.judge(view).documented)) {
        draft.options.insert(option);
      }
    }
  }
}

}  // namespace

Source& GraphDraft::source(const std::string& name) {
  const auto found = std::ranges::find(sources, name, &Source::name);
  if (found == sources.end()) {
    throw Error("the graph draws no values for '{}'", name);
  }
  return *found;
}

GraphDraft draft_in_type(const Target& target, const CaseType& type, Graph real) {
  GraphDraft draft{std::move(real)};
  Graph& graph = draft.graph;
  name_nodes(graph);
  if (type.quantised) {
    copy_shared_biases(graph);
  } else if (type.dtype != DType::float32) {
    give_plain_type(graph, type.dtype);
  }
  add_sources(draft);
  if (type.quantised) {
    for (auto& [name, value] : graph.values) {
      if (value.type.dtype == DType::float32 && !value.type.quantisation) {
        give_codes_to(target, type.dtype, name, draft);
      }
    }
    for (const Node& node : graph.nodes) {
      const Operator& op = find_operator(node.op);
      NodeView(graph, node).require(!op.structural, "has no quantised form");
      borrow_encodings(target, type, node, draft);
    }
    fix_encodings(target, graph, draft.encodings);
  }
  request_options(target, draft);
  return draft;
}

}  // namespace opsweep
