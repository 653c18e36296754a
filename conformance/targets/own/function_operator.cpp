// A function has no types or shapes of its own, so its body is typed anew for each node. What
// follows from constants and shapes is worked out on the way, since later shapes may depend on it.

#include "conformance/targets/own/function_operator.h"

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "core/formats/function_library.h"
#include "core/formats/onnx_types.h"
#include "core/ops/typing.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// The body is typed for each of the thousands of cases that planning tries.
constexpr size_t most_parts = 2000;
/// Nothing larger is a shape, a list of axes or a scale.
constexpr int64_t largest_known = 1 << 12;

/// Sizes that depend on the data are marked as such, so that nothing is worked out from them.
void type_part(Graph& graph, const Node& node) {
  OutputTypes types = infer_before_execution({graph, node});
  for (size_t i = 0; i < types.size(); ++i) {
    if (!node.outputs[i].empty()) {
      graph.values[node.outputs[i]] = {std::move(types[i])};
    }
  }
}

/// Assembles the body of one node, in real numbers and at the function's opset.
class Body {
 public:
  Body(const OwnFunction& function, const NodeView& whole, const Node& call)
      : graph_{.opset = function.opset} {
    for (size_t i = 0; i < whole.input_count(); ++i) {
      if (whole.has_input(i)) {
        add_input(whole.input_value(i), call.inputs[i]);
      }
    }
    std::ranges::copy_if(call.outputs, std::back_inserter(graph_.outputs),
                         [](const std::string& name) { return !name.empty(); });
    for (Node& node : inlined_call(function, call).nodes) {
      add(std::move(node));
    }
  }

  Graph graph() && { return std::move(graph_); }

 private:
  void add_input(const Value& given, const std::string& name) {
    Value& value = graph_.values[name] = given;
    if (given.type.quantisation) {
      value = {{given.type.real_dtype(), given.type.shape}};
    } else if (given.constant && given.data) {
      known_.insert(name);
    }
  }

  /// Its second input gives only a type, so as a Cast it can be known or run where that is not.
  void simplify_cast(Node& node) const {
    if (node.op == "CastLike" && node.inputs.size() == 2 && !node.inputs[1].empty()) {
      node.op = "Cast";
      node.attributes["to"] = int64_t{onnx_type(graph_.value(node.inputs[1]).type.dtype)};
      node.inputs.pop_back();
    }
  }

  bool can_be_known(const NodeView& node) const {
    const auto is_known = [&](const std::string& name) {
      return node.op().reads_only_shapes ? graph_.value(name).type.is_exact()
                                         : known_.contains(name);
    };
    const auto is_small = [&](const std::string& name) {
      return !name.empty() && graph_.value(name).type.is_tensor() &&
             (node.node().op == "Constant" || graph_.value(name).type.elements() <= largest_known);
    };
    return !node.op().structural && std::ranges::all_of(node.node().reads(), is_known) &&
           std::ranges::all_of(node.node().outputs, is_small);
  }

  /// Whether every device gets this node's results. One that rounds stays, and so has its bound.
  bool is_exact(const NodeView& node) const {
    bool has_floats = is_float(node.output().dtype);
    for (const std::string& name : node.node().reads()) {
      if (!graph_.value(name).constant && !node.op().reads_only_shapes) {
        return false;
      }
      has_floats = has_floats || is_float(graph_.value(name).type.dtype);
    }
    const Effect effect = node.op().effect;
    return !has_floats || effect == Effect::moves || node.op().reads_only_shapes ||
           (effect == Effect::constant && node.node().op != "Range") ||
           (node.node().op == "Cast" &&
            node.data(0).reals() == graph_.value(node.node().outputs[0]).data.value().reals());
  }

  void add(Node node) {
    simplify_cast(node);
    type_part(graph_, node);
    const NodeView view(graph_, node);
    if (can_be_known(view)) {
      evaluate_node(graph_, node);
      known_.insert(node.outputs.begin(), node.outputs.end());
      const auto is_result = [&](const std::string& name) { return graph_.is_output(name); };
      if (is_exact(view) && std::ranges::none_of(node.outputs, is_result)) {
        for (const std::string& name : node.outputs) {
          graph_.value(name).constant = true;
        }
        return;
      }
    }
    graph_.nodes.push_back(std::move(node));
  }

  Graph graph_;
  /// The values that have the same data in every run.
  std::set<std::string> known_;
};

bool keeps_its_meaning(const Node& node, int from, int to) {
  return !changes_meaning(find_operator(node.op), from, to) &&
         std::ranges::all_of(node.bodies(), [&](const Graph* body) {
           return std::ranges::all_of(
               body->nodes, [&](const Node& inner) { return keeps_its_meaning(inner, from, to); });
         });
}

/// The body at the opset of the graph that it goes into.
Graph at_opset_of(const NodeView& whole, Graph body) {
  if (body.opset == whole.opset()) {
    return body;
  }
  Graph moved{.opset = whole.opset(), .values = body.values, .outputs = body.outputs};
  for (const Node& node : body.nodes) {
    std::vector<Node> nodes{node};
    if (!keeps_its_meaning(node, body.opset, moved.opset)) {
      whole.require(body.opset < moved.opset && node.bodies().empty(),
                    "its function has {} of opset {}, which differs in the model's {}", node.op,
                    body.opset, moved.opset);
      nodes = find_operator(node.op).upgrade({body, node}, moved);
    }
    for (Node& each : nodes) {
      type_part(moved, each);
      moved.nodes.push_back(std::move(each));
    }
    for (const std::string& name : node.outputs) {
      if (!name.empty()) {
        moved.value(name) = body.value(name);
      }
    }
  }
  return moved;
}

/// The name under which the body holds a quantised value of the node as real numbers.
std::string real_name(const NodeView& whole, const std::string& name) {
  return fmt::format("{}@{}.real", name, fmt::join(whole.node().outputs, ","));
}

/// The node with other names for its quantised inputs.
Node real_call(const NodeView& whole) {
  Node call = whole.node();
  for (size_t i = 0; i < whole.input_count(); ++i) {
    if (whole.has_input(i) && whole.input(i).quantisation) {
      call.inputs[i] = real_name(whole, call.inputs[i]);
    }
  }
  return call;
}

Graph real_body(const NodeView& whole, const Node& call) {
  whole.require(whole.output_count() <= whole.op().function->outputs.size(),
                "gives at most {} outputs", whole.op().function->outputs.size());
  return at_opset_of(whole, Body(*whole.op().function, whole, call).graph());
}

/// A quantised node means its function between a dequantisation and a quantisation.
Graph function_parts(const NodeView& whole) {
  const Node& node = whole.node();
  Node call = real_call(whole);
  for (size_t i = 0; i < whole.output_count(); ++i) {
    if (whole.has_output(i) && whole.output(i).quantisation) {
      call.outputs[i] = real_name(whole, call.outputs[i]);
    }
  }
  Graph parts = real_body(whole, call);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (call.inputs[i] != node.inputs[i] &&
        parts.values.emplace(node.inputs[i], whole.input_value(i)).second) {
      parts.nodes.insert(parts.nodes.begin(), Node{fmt::format("{}/input_{}", node.name, i),
                                                   "Identity",
                                                   {node.inputs[i]},
                                                   {call.inputs[i]}});
    }
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (call.outputs[i] != node.outputs[i]) {
      parts.nodes.push_back({fmt::format("{}/output_{}", node.name, i),
                             "Identity",
                             {call.outputs[i]},
                             {node.outputs[i]}});
      parts.values[node.outputs[i]] = {whole.output(i)};
      std::ranges::replace(parts.outputs, call.outputs[i], node.outputs[i]);
    }
  }
  return parts;
}

OutputTypes infer_from_function(const NodeView& whole) {
  const Graph body = real_body(whole, real_call(whole));
  OutputTypes types;
  for (const std::string& name : whole.node().outputs) {
    types.push_back(name.empty() ? TensorType() : body.value(name).type);
    whole.require(types.back().is_tensor(), "gives a sequence or an optional, not a tensor");
    whole.require(types.back().is_exact() || sizes_of_inputs(whole) != Sizes::exact,
                  "the shape of output {} depends on the data; an input that gives axes or sizes "
                  "needs 'values'",
                  types.size() - 1);
  }
  return types;
}

bool adds_terms(const Node& node) {
  const Operator& op = find_operator(node.op);
  return op.terms && op.effect == Effect::computes;
}

/// Those of the longest sum in the body.
int64_t terms_of_function(const NodeView& whole) {
  const Graph body = real_body(whole, real_call(whole));
  int64_t most = 1;
  for (const Node& node : body.nodes) {
    most = adds_terms(node) ? std::max(most, find_operator(node.op).terms({body, node})) : most;
  }
  return most;
}

}  // namespace

std::string declare_function(OwnFunction function, const std::vector<bool>& has_own_type) {
  const Graph body = inlined_call(
      function,
      {OperatorName::of(function.name).type, function.name, function.inputs, {"@result"}});
  if (body.nodes.size() > most_parts) {
    throw InputError("the function has {} nodes, and at most {} are taken", body.nodes.size(),
                     most_parts);
  }
  constexpr TypeSet any_type = types::all | types::low_bit;
  Operator op{.family = "own_function",
              .versions = {oldest_opset},
              .attributes = function.attributes,
              .types = {{any_type}},
              .infer = infer_from_function,
              .states_sizes = true,
              .domain = OperatorName::of(function.name).domain};
  uint64_t digest = hash_of(function.library);
  for (size_t i = 0; i < function.inputs.size(); ++i) {
    // The body's nodes say which inputs they cannot do without.
    Operand& operand = op.operands.emplace_back(function.inputs[i]);
    operand.arity = i == 0 ? Arity::required : Arity::optional;
    if (has_own_type[i]) {
      operand.kind = OperandKind::parameter;
      operand.own_types = any_type;
    }
    digest = hash_of(has_own_type[i] ? "own" : "shared", digest);
  }
  if (std::ranges::any_of(body.nodes, adds_terms)) {
    op.terms = terms_of_function;
  }
  function.parts = function_parts;
  op.function = std::make_shared<const OwnFunction>(std::move(function));
  return declare_own_operator(std::move(op), digest);
}

}  // namespace opsweep
