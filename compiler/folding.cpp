#include "compiler/folding.h"

#include <algorithm>
#include <set>

#include "core/random.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// A larger constant is never a shape, an axis list or a bound.
constexpr int64_t largest_parameter = 1 << 16;
/// Nor is a larger one an exponent or a factor that a rule or a driver looks at.
constexpr int64_t largest_scalars = 8;

bool is_known(const NodeView& node) {
  const Operator& op = node.op();
  const auto is_constant = [&](const std::string& name) {
    return name.empty() || node.graph().value(name).constant;
  };
  return !op.random && !op.declared_only &&
         (op.reads_only_shapes || std::ranges::all_of(node.node().inputs, is_constant));
}

bool is_needed_for_shapes(const NodeView& node, size_t i) {
  const bool is_parameter =
      node.op().operand(i).kind == OperandKind::parameter || node.op().data_dependent_shape;
  return node.input(i).elements() <= (is_parameter ? largest_parameter : largest_scalars);
}

void define_results(Graph& graph, const Node& node) {
  const NodeView view(graph, node);
  OutputTypes types = infer_outputs(view);
  const bool constant = is_known(view);
  for (size_t i = 0; i < types.size(); ++i) {
    if (view.has_output(i)) {
      Value& result = graph.values[node.outputs[i]];
      if (result.type.quantisation) {
        types[i] = {result.type.dtype, types[i].shape, result.type.quantisation};
      }
      result = {std::move(types[i]), constant};
    }
  }
}

}  // namespace

bool is_folded(const NodeView& node) {
  return std::ranges::any_of(node.node().outputs, [&](const std::string& name) {
    return !name.empty() && node.graph().value(name).constant;
  });
}

void run_on_host(Graph& graph, const Node& node) {
  evaluate_node_dequantised(graph, node);
  for (const std::string& name : node.outputs) {
    if (!name.empty()) {
      Value& value = graph.value(name);
      value.type.shape = value.data.value().shape();
    }
  }
}

const Tensor& constant_data(Graph& graph, const std::string& name) {
  if (graph.value(name).data) {
    return graph.value(name).data.value();
  }
  std::set<std::string_view> wanted{name};
  std::vector<const Node*> needed;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::any_of(node->outputs, [&](auto& output) { return wanted.contains(output); })) {
      needed.push_back(&*node);
      for (const std::string& input : node->inputs) {
        if (!input.empty() && !graph.value(input).data &&
            !find_operator(node->op).reads_only_shapes) {
          wanted.insert(input);
        }
      }
    }
  }
  for (auto node = needed.rbegin(); node != needed.rend(); ++node) {
    run_on_host(graph, **node);
  }
  if (!graph.value(name).data) {
    throw InputError("the model holds no values for '{}'", name);
  }
  return graph.value(name).data.value();
}

void infer_and_fold(Graph& graph) {
  // A file of structure alone has constants whose values nobody knows.
  std::set<std::string, std::less<>> unknown;
  for (const auto& [name, value] : graph.values) {
    if (value.constant && !value.data) {
      unknown.insert(name);
    }
  }
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    for (size_t i = 0; i < view.input_count() && !view.op().operands.empty(); ++i) {
      if (unknown.contains(node.inputs[i])) {
        if (!view.op().reads_only_shapes) {
          unknown.insert(node.outputs.begin(), node.outputs.end());
        }
      } else if (view.has_input(i) && view.is_constant(i) && is_needed_for_shapes(view, i)) {
        constant_data(graph, node.inputs[i]);
      }
    }
    for (const std::string& name : node.captures()) {
      const Value& value = graph.value(name);
      if (value.constant && !unknown.contains(name) && value.type.elements() <= largest_parameter) {
        constant_data(graph, name);
      }
    }
    define_results(graph, node);
  }
  for (const std::string& name : graph.outputs) {
    graph.value(name);  // throws if nothing defines it
  }
}

bool invent_missing_weights(Graph& graph) {
  Random random(0);
  bool invented = false;
  for (auto& [name, value] : graph.values) {
    if (value.constant && !value.data && graph.producer(name) == nullptr) {
      const Shape& shape = value.type.shape;
      // Filters keep the variance of their input. A vector may be a variance, so it is positive.
      const bool is_filter = shape.size() > 1;
      const double reach = is_filter ? std::sqrt(3.0 / element_count(shape, 1, shape.size())) : 1;
      Tensor& weights = value.data.emplace(value.type);
      for (int64_t i = 0; i < weights.size(); ++i) {
        weights.set_real(i, random.real(is_filter ? -reach : 0.5, reach));
      }
      invented = true;
    }
  }
  return invented;
}

void compute_constants(Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (is_folded({graph, node})) {
      run_on_host(graph, node);
    }
  }
}

void drop_weights(Graph& graph) {
  constexpr int64_t largest_kept = 1 << 12;
  for (auto& [name, value] : graph.values) {
    if (is_float(value.type.real_dtype()) && value.type.elements() > largest_kept) {
      value.data.reset();
    }
  }
}

}  // namespace opsweep
