#include "core/ops/typing.h"

#include <algorithm>

#include "core/ops/constants.h"
#include "core/ops/extents.h"
#include "core/values.h"

namespace opsweep {
namespace {

/// A larger input is never a shape, a count or a list of axes.
constexpr int64_t largest_stand_in = 1 << 10;

OutputTypes no_better_than(OutputTypes types, Sizes sizes) {
  for (TensorType& type : types) {
    type.sizes = std::max(type.sizes, sizes);
  }
  return types;
}

bool lacks_some_data(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && (!node.has_data(i) || node.input(i).quantisation)) {
      return true;
    }
  }
  return false;
}

bool is_late_parameter(const NodeView& node, size_t i) {
  return node.has_input(i) && !node.has_data(i) &&
         node.op().operand(i).kind == OperandKind::parameter;
}

/// The node alone, with values for its parameters: the stand-ins, or else ones.
Graph with_stand_ins(const NodeView& node, const StandIns& stand_ins, bool unit_sizes) {
  Graph graph{.opset = node.opset()};
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i)) {
      continue;
    }
    const std::string& name = node.node().inputs[i];
    Value value = node.input_value(i);
    if (const auto likely = stand_ins.find(name); likely != stand_ins.end() && !unit_sizes) {
      value.data = likely->second;
      value.type.shape = likely->second.shape();
    } else if (is_late_parameter(node, i) && value.type.elements() <= largest_stand_in) {
      Tensor& ones = value.data.emplace(value.type);
      ones.set_integers(std::vector<int64_t>(ones.size(), 1));
    } else if (unit_sizes && !value.data) {
      std::ranges::fill(value.type.shape, 1);
    }
    graph.values[name] = std::move(value);
  }
  return graph;
}

OutputTypes infer_from_stand_ins(const NodeView& node, const StandIns& stand_ins) {
  Sizes sizes = Sizes::open;
  for (size_t i = 0; i < node.input_count(); ++i) {
    // The length of a list of sizes or axes decides a rank.
    if (is_late_parameter(node, i) && !node.input(i).is_exact()) {
      sizes = Sizes::unranked;
    }
  }
  // Sizes of 1 fit each other, and parameters of 1, where likelier ones do not.
  for (const bool unit_sizes : {false, true}) {
    try {
      const Graph graph = with_stand_ins(node, stand_ins, unit_sizes);
      return no_better_than(infer_outputs({graph, node.node()}), sizes);
    } catch (const InputError&) {
      continue;
    }
  }
  const TensorType first = node.has_input(0) ? unquantised_type(node.input(0)) : TensorType();
  return no_better_than(OutputTypes(node.output_count(), first), Sizes::unranked);
}

bool has_late_inputs(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && !node.is_constant(i) && is_late_parameter(node, i)) {
      return true;
    }
  }
  return false;
}

}  // namespace

Registry<OutputTypes (*)(const NodeView&, const BodyTyper&)>& body_shape_functions() {
  static Registry<OutputTypes (*)(const NodeView&, const BodyTyper&)> registry;
  return registry;
}

OutputTypes infer_before_execution(const NodeView& node, const StandIns& stand_ins,
                                   const BodyTyper& type_body) {
  check_declaration(node);
  if (const auto* infer = body_shape_functions().find(node.node().op)) {
    OutputTypes types = (*infer)(node, type_body);
    node.require(node.output_count() <= types.size(), "gives at most {} outputs, not {}",
                 types.size(), node.output_count());
    types.resize(node.output_count());
    return types;
  }
  try {
    const bool selects = node.op().data_dependent_shape && lacks_some_data(node);
    return no_better_than(infer_outputs(node), selects ? Sizes::bounded : Sizes::exact);
  } catch (const NotYetKnown&) {
    if (!has_late_inputs(node)) {
      throw;
    }
  } catch (const InputError&) {
    // Stand-in sizes need not fit where the real ones will. Execution tells.
    if (sizes_of_inputs(node) == Sizes::exact || node.op().structural) {
      throw;
    }
  }
  return infer_from_stand_ins(node, stand_ins);
}

void type_nodes(Graph& graph) {
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    OutputTypes types = infer_before_execution(view);
    for (size_t i = 0; i < types.size(); ++i) {
      if (view.has_output(i)) {
        graph.values[node.outputs[i]] = {std::move(types[i])};
      }
    }
    if (!view.has_output(0)) {
      continue;
    }
    Value& result = graph.value(node.outputs[0]);
    if (node.op == "Constant" && !view.has("sparse_value")) {
      result.data = constant_value(view);
    } else if (node.op == "Shape" && view.input(0).is_exact()) {
      result.data = Tensor::of_list(reported_dimensions(view));
    }
    result.constant = result.data.has_value();
  }
}

}  // namespace opsweep
