// A result with no elements needs no definition beyond its shape. One that has elements, though an
// operand has none, is defined only where the operator's text says what it is.

#include "conformance/cases/usage/empty_sizes.h"

#include <algorithm>

namespace opsweep {
namespace {

/// An operator whose result over an empty operand is defined.
struct OverNothing {
  std::string_view op;
  int since = 1;
  /// The result is minus infinity, and undefined in a type that lacks it.
  bool needs_floats = false;
};

// The reductions' versions are the first whose text speaks of an empty set. ReduceMean's calls its
// result undefined. MatMul is defined as NumPy's is.
constexpr OverNothing defined_over_nothing[] = {
    {"Concat"},
    {"MatMul"},
    {"ReduceL1", 18},
    {"ReduceL2", 18},
    {"ReduceLogSum", 18, true},
    {"ReduceLogSumExp", 18, true},
    {"ReduceMax", 18},
    {"ReduceMin", 18},
    {"ReduceProd", 18},
    {"ReduceSum", 13},
    {"ReduceSumSquare", 18},
    {"Shape"},
    {"Size"},
};

bool is_defined(const Graph& graph, const Node& node) {
  const auto is_empty = [&](const std::string& name) {
    return name.empty() || graph.value(name).type.elements() == 0;
  };
  if (std::ranges::all_of(node.outputs, is_empty) || std::ranges::none_of(node.reads(), is_empty)) {
    return true;
  }
  const TensorType& operand = graph.value(node.inputs.at(0)).type;
  return !operand.quantisation && std::ranges::any_of(defined_over_nothing, [&](auto& entry) {
    return entry.op == node.op && entry.since <= graph.opset &&
           (!entry.needs_floats || is_float(operand.dtype));
  });
}

/// Whether an input that keeps its shape would still be valid: indices along the axis would not.
bool keeps_its_values(const Draft& draft, const Draft& grown, const std::string& name) {
  const Value& value = draft.graph().value(name);
  if (value.data) {
    const std::optional<Tensor>& other = grown.graph().value(name).data;
    return other && value.data->chars() == other->chars();
  }
  const auto source = std::ranges::find(draft.sources(), name, &Source::name);
  const auto other = std::ranges::find(grown.sources(), name, &Source::name);
  return !source->fill || hash_of_fill(*source, value.type) == hash_of_fill(*other, value.type);
}

/// False if the inputs do not follow the knob in a way that leads to 0.
bool empty_the_inputs(const Draft& draft, const Draft& grown, size_t knob, Graph& graph) {
  // A window has no position on an empty axis, though padding may make its formula give one.
  const bool has_windows = draft.has_attribute("strides");
  for (const std::string& name : graph.inputs) {
    Shape& shape = graph.value(name).type.shape;
    const Shape& larger = grown.shape_of(name);
    if (shape == larger ? !keeps_its_values(draft, grown, name)
                        : graph.value(name).data.has_value()) {
      return false;
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == larger[axis]) {
        continue;
      }
      if (shape[axis] * grown.params()[knob] != larger[axis] * draft.params()[knob] ||
          (has_windows && axis > 0)) {
        return false;
      }
      shape[axis] = 0;
    }
  }
  return true;
}

/// False if a node is invalid at the new sizes, or its result undefined.
bool infer_again(Graph& graph) {
  for (const Node& node : graph.nodes) {
    OutputTypes types;
    try {
      types = infer_outputs({graph, node});
    } catch (const InputError&) {
      return false;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) {
        continue;
      }
      if (!types.at(i).is_tensor() || types[i].sizes >= Sizes::open) {
        return false;
      }
      graph.value(node.outputs[i]).type.shape = types[i].shape;
    }
    if (!is_defined(graph, node)) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<Graph> emptied_graph(const FreeSizes& free_sizes, const std::string& knob) {
  const size_t index = free_sizes.knob_named(knob);
  const std::optional<Params> larger = free_sizes.grown(index);
  const Draft& draft = free_sizes.draft();
  if (!larger || draft.op().structural) {
    return std::nullopt;
  }
  Graph graph = draft.graph();
  if (!empty_the_inputs(draft, free_sizes.space().draft(*larger), index, graph) ||
      !infer_again(graph)) {
    return std::nullopt;
  }
  // A size of 0 may break a rule that the case met.
  const Row& row = draft.row();
  const Facts facts = row.facts({graph, graph.nodes[draft.subject_index()]}, draft.options());
  if (row.documented(facts) != free_sizes.space().probe(free_sizes.params())->documented ||
      (row.matches && !row.matches->is_met(facts))) {
    return std::nullopt;
  }
  return graph;
}

bool has_only_empty_outputs(const Graph& graph) {
  return std::ranges::all_of(graph.outputs, [&](const std::string& name) {
    return graph.value(name).type.elements() == 0;
  });
}

}  // namespace opsweep
