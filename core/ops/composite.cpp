#include "core/ops/composite.h"

#include <algorithm>

#include "core/ops/own_operator.h"

namespace opsweep {
namespace {

bool only_passes_values_on(const Node& node) {
  return find_operator(node.op).effect != Effect::computes || node.op == "Clip";
}

/// The axis of `to` that holds the same elements as `axis` of `from`, after a reshape.
std::optional<int> axis_after_reshape(const Shape& from, int axis, const Shape& to) {
  const int64_t outer = element_count(from, 0, axis);
  int64_t before = 1;
  for (size_t i = 0; i < to.size(); before *= to[i++]) {
    if (before == outer && to[i] == from[axis]) {
      return static_cast<int>(i);
    }
  }
  return std::nullopt;
}

/// Gives a result's codes to the real values that become it without further arithmetic.
void spread_codes(Graph& graph, const std::string& name, const TensorType& result) {
  const Node* producer = graph.producer(name);
  TensorType& type = graph.value(name).type;
  if (producer == nullptr || type.quantisation || type.dtype != DType::float32) {
    return;
  }
  Quantisation codes = result.quantisation.value();
  if (codes.per_channel()) {
    codes.axis = axis_after_reshape(result.shape, codes.axis, type.shape).value_or(codes.axis);
  }
  type = {result.dtype, type.shape, codes};
  if (only_passes_values_on(*producer)) {
    const Operator& op = find_operator(producer->op);
    for (size_t i = 0; i < producer->inputs.size(); ++i) {
      if (op.operand(i).kind == OperandKind::data && !producer->inputs[i].empty()) {
        spread_codes(graph, producer->inputs[i], type);
      }
    }
  }
}

void rename(Graph& graph, const std::string& from, const std::string& to) {
  for (Node& node : graph.nodes) {
    std::ranges::replace(node.inputs, from, to);
    std::ranges::replace(node.outputs, from, to);
  }
  graph.values[to] = graph.value(from);
  graph.values.erase(from);
}

}  // namespace

Parts::Parts(const NodeView& whole) : whole_(whole), graph_{.opset = whole.opset()} {
  for (const std::string& name : whole.node().inputs) {
    if (!name.empty()) {
      graph_.values[name] = whole.graph().value(name);
    }
  }
}

std::string Parts::input(size_t i) const {
  return whole_.has_input(i) ? whole_.node().inputs[i] : "";
}

std::string Parts::fresh_name() {
  return whole_.graph().unused_name(fmt::format("{}/part{}_", whole_.node().outputs[0], names_++));
}

std::string Parts::constant(Tensor values) {
  return graph_.add_constant(fresh_name(), std::move(values));
}

std::string Parts::scalar(double value) {
  return constant(Tensor::of_reals(whole_.input(0).real_dtype(), {}, {value}));
}

std::string Parts::derived(Shape shape, const std::vector<std::string>& sources,
                           const std::function<std::vector<double>()>& values) {
  Value value{{whole_.input(0).real_dtype(), std::move(shape)}, true};
  if (std::ranges::all_of(sources,
                          [&](auto& name) { return graph_.value(name).data.has_value(); })) {
    value.data = Tensor::of_reals(value.type.dtype, value.type.shape, values());
  }
  return graph_.values.emplace(fresh_name(), std::move(value)).first->first;
}

std::string Parts::held_in(const std::string& name, DType codes, double largest) {
  if (whole_.input(0).quantisation) {
    TensorType& held = graph_.value(name).type;
    held.dtype = codes;
    held.quantisation = {{static_cast<float>(largest / static_cast<double>(highest_of(codes)))}};
  }
  return name;
}

void Parts::give_codes(const Node& node) {
  const Effect effect = find_operator(node.op).effect;
  if (effect != Effect::moves && effect != Effect::selects) {
    return;
  }
  const TensorType& source = type(node.inputs.at(0));
  for (const std::string& name : node.outputs) {
    if (TensorType& result = graph_.value(name).type;
        source.quantisation && !source.quantisation->per_channel() && is_float(result.dtype)) {
      result = {source.dtype, result.shape, source.quantisation};
    }
  }
}

std::vector<std::string> Parts::add(const std::string& op, std::vector<std::string> inputs,
                                    Attributes attributes, size_t outputs) {
  while (!inputs.empty() && inputs.back().empty()) {
    inputs.pop_back();
  }
  Node node{fmt::format("{}/{}", whole_.node().name, graph_.nodes.size()),
            op,
            std::move(inputs),
            {},
            std::move(attributes)};
  for (size_t i = 0; i < outputs; ++i) {
    node.outputs.push_back(fresh_name());
  }
  define_outputs(graph_, node);
  give_codes(node);
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

std::string Parts::add(const std::string& op, std::vector<std::string> inputs,
                       Attributes attributes) {
  return add(op, std::move(inputs), std::move(attributes), 1).front();
}

std::string Parts::add_with_list(const std::string& op, const std::string& input,
                                 const std::string& name, const std::vector<int64_t>& values,
                                 Attributes attributes) {
  if (find_operator(op).attribute(name, graph_.opset) == nullptr) {
    return add(op, {input, list(values)}, std::move(attributes));
  }
  attributes[name] = values;
  return add(op, {input}, std::move(attributes));
}

std::string Parts::reshape(const std::string& name, const Shape& shape) {
  Value value = graph_.value(name);
  if (value.type.shape == shape) {
    return name;
  }
  whole_.require(element_count(shape) == value.type.elements(), "cannot shape {} as {}",
                 to_string(value.type), to_string(shape));
  if (!value.constant || value.type.quantisation.value_or(Quantisation()).in_blocks()) {
    // Otherwise a size of 0 would stand for the input's.
    const bool allows_zero = element_count(shape) == 0 && find_operator("Reshape").attribute(
                                                              "allowzero", graph_.opset) != nullptr;
    return add("Reshape", {name, list(shape)},
               allows_zero ? Attributes{{"allowzero", 1}} : Attributes());
  }
  if (auto& codes = value.type.quantisation; codes && codes->per_channel()) {
    const std::optional<int> axis = axis_after_reshape(value.type.shape, codes->axis, shape);
    whole_.require(axis.has_value(), "has scales along an axis that it does not keep");
    codes->axis = *axis;
  }
  value.type.shape = shape;
  if (value.data) {
    // While a format is only being tried, a constant has its new type and its old values.
    const DType held = value.data->dtype();
    value.data =
        value.data->viewed_as(held == value.type.dtype ? value.type : TensorType{held, shape});
  }
  return graph_.values.emplace(fresh_name(), std::move(value)).first->first;
}

std::string Parts::transpose(const std::string& name, const std::vector<int64_t>& order) {
  const Value source = graph_.value(name);
  if (std::ranges::is_sorted(order)) {
    return name;
  }
  if (!source.constant || source.type.quantisation.value_or(Quantisation()).in_blocks()) {
    return add("Transpose", {name}, {{"perm", order}});
  }
  whole_.require(order.size() == source.type.shape.size(), "needs a constant of rank {}, not {}",
                 order.size(), to_string(source.type));
  Value value{source.type, true};
  const Shape source_strides = row_major_strides(source.type.shape);
  Shape strides;
  for (size_t i = 0; i < order.size(); ++i) {
    value.type.shape[i] = source.type.shape.at(order[i]);
    strides.push_back(source_strides[order[i]]);
    if (source.type.quantisation && source.type.quantisation->axis == order[i]) {
      value.type.quantisation->axis = static_cast<int>(i);
    }
  }
  if (source.data) {
    Tensor& moved = value.data.emplace(value.type);
    const int width = size_of(value.type.dtype);
    StridedWalk walk(value.type.shape, strides);
    for (int64_t i = 0; i < moved.size(); ++i) {
      std::copy_n(&source.data->bytes()[walk.next() * width], width, &moved.bytes()[i * width]);
    }
  }
  return graph_.values.emplace(fresh_name(), std::move(value)).first->first;
}

Registry<Expansion>& expansions() {
  static Registry<Expansion> registry;
  return registry;
}

bool is_composite(const NodeView& node) {
  return node.op().function || expansions().find(node.node().op) != nullptr;
}

Graph parts_of(const NodeView& node) {
  if (node.op().function) {
    return node.op().function->parts(node);
  }
  Parts parts(node);
  const std::vector<std::string> results = (*expansions().find(node.node().op))(node, parts);
  Graph& graph = parts.graph();
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (!node.has_output(i)) {
      continue;
    }
    std::string result = results.at(i);
    // A result that is an input, a constant or an earlier result needs a node to give it its name.
    if (graph.producer(result) == nullptr) {
      const auto earlier = std::ranges::find(results, result) - results.begin();
      result = graph.values.contains(result) ? result : node.node().outputs[earlier];
      result = parts.add("Reshape", {result, parts.list(parts.shape(result))});
    }
    const TensorType& wanted = node.output(i);
    if (wanted.quantisation) {
      spread_codes(graph, result, wanted);
    }
    graph.value(result).type = wanted;
    rename(graph, result, node.node().outputs[i]);
    graph.outputs.push_back(node.node().outputs[i]);
  }
  return std::move(graph);
}

OutputTypes infer_from_parts(const NodeView& node) {
  Parts parts(node);
  OutputTypes types;
  for (const std::string& name : (*expansions().find(node.node().op))(node, parts)) {
    types.push_back({parts.type(name).real_dtype(), parts.shape(name)});
  }
  return types;
}

void evaluate_parts(Graph& graph, const Node& node,
                    const std::function<void(Graph&, const Node&)>& evaluate) {
  Graph parts = parts_of(NodeView(graph, node));
  for (const Node& part : parts.nodes) {
    evaluate(parts, part);
  }
  for (const std::string& name : parts.outputs) {
    Value& result = graph.value(name);
    result.data = parts.value(name).data;
    result.type.shape = parts.value(name).type.shape;  // it may depend on the data
    result.type.sizes = Sizes::exact;
  }
}

Graph expand_composites(Graph graph, const std::function<bool(const NodeView&)>& chosen) {
  for (size_t i = 0; i < graph.nodes.size();) {
    if (const NodeView node(graph, graph.nodes[i]); !is_composite(node) || !chosen(node)) {
      ++i;
      continue;
    }
    Graph parts = parts_of({graph, graph.nodes[i]});
    graph.values.merge(parts.values);
    const auto place = graph.nodes.erase(graph.nodes.begin() + static_cast<ptrdiff_t>(i));
    graph.nodes.insert(place, parts.nodes.begin(), parts.nodes.end());
  }
  return graph;
}

}  // namespace opsweep
