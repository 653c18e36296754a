#include "compiler/folding.h"

#include <algorithm>
#include <set>

#include "core/indexed_graph.h"
#include "core/ops/typing.h"
#include "core/random.h"
#include "core/values.h"
#include "reference_ops/evaluator.h"

namespace opsweep {
namespace {

/// A larger constant is never a shape, an axis list or a bound.
constexpr int64_t largest_parameter = 1 << 16;
/// Nor is a larger one an exponent or a factor that a rule or a driver looks at.
constexpr int64_t largest_scalars = 8;
/// Nor is a larger tensor a list of sizes.
constexpr int64_t largest_guess = 64;

/// Whether the node's results follow from sizes that are known. A bound or a stand-in is not.
bool reads_only_known_shapes(const NodeView& node) {
  return node.op().reads_only_shapes && sizes_of_inputs(node) == Sizes::exact;
}

bool is_needed_for_shapes(const NodeView& node, size_t i) {
  const bool is_parameter =
      node.op().operand(i).kind == OperandKind::parameter || node.op().data_dependent_shape;
  return node.input(i).elements() <= (is_parameter ? largest_parameter : largest_scalars);
}

/// Gives a constant its value, and those that it is made from theirs.
void compute_constant(Graph& graph, const std::string& name) {
  // Nodes lie in one array, so their addresses are in the order of execution.
  std::set<const Node*> needed;
  for (std::vector<std::string> wanted{name}; !wanted.empty();) {
    const std::string next = std::move(wanted.back());
    wanted.pop_back();
    const Node* node = graph.value(next).is_evaluated() ? nullptr : graph.producer(next);
    if (node != nullptr && needed.insert(node).second && !reads_only_known_shapes({graph, *node})) {
      std::ranges::move(node->reads(), std::back_inserter(wanted));
    }
  }
  for (const Node* node : needed) {
    run_on_host(graph, *node);
  }
  if (!graph.value(name).is_evaluated()) {
    throw InputError("the model holds no values for '{}'", name);
  }
}

class Folder {
 public:
  explicit Folder(Graph& graph) : graph_(graph), index_(graph) {
    for (const auto& [name, value] : graph.values) {
      if (value.constant && !value.is_evaluated()) {
        unknown_.insert(name);
      }
    }
  }

  void add(const Node& node) {
    const NodeView view(graph_, node);
    const std::vector<std::string> reads = node.reads();
    compute_parameters(view);
    const auto is_constant = [&](const std::string& name) { return graph_.value(name).constant; };
    const bool needs_data = !reads_only_known_shapes(view);
    const bool constant =
        is_repeatable(node) && (!needs_data || std::ranges::all_of(reads, is_constant));
    define_results(view, constant);
    if (needs_data && std::ranges::any_of(reads, [&](auto& in) { return unknown_.contains(in); })) {
      unknown_.insert(node.outputs.begin(), node.outputs.end());
    } else if (constant) {
      settle_sizes(node);
    } else {
      guess_results(view);
    }
  }

 private:
  bool can_compute(const std::string& name) const {
    return graph_.value(name).constant && !unknown_.contains(name);
  }

  void compute_parameters(const NodeView& node) {
    for (size_t i = 0; i < node.input_count() && !node.op().operands.empty(); ++i) {
      if (node.has_input(i) && can_compute(node.node().inputs[i]) &&
          is_needed_for_shapes(node, i)) {
        compute_constant(graph_, node.node().inputs[i]);
      }
    }
    for (const std::string& name : node.node().captures()) {
      if (can_compute(name) && graph_.value(name).type.elements() <= largest_parameter) {
        compute_constant(graph_, name);
      }
    }
  }

  void define_results(const NodeView& node, bool constant) {
    OutputTypes types = infer_before_execution(node, stand_ins_, infer_and_fold);
    for (size_t i = 0; i < types.size(); ++i) {
      if (node.has_output(i)) {
        Value& result = graph_.values[node.node().outputs[i]];
        if (result.type.quantisation) {
          types[i].dtype = result.type.dtype;
          types[i].quantisation = result.type.quantisation;
        }
        result = {std::move(types[i]), constant};
      }
    }
  }

  /// Only computing a constant whose sizes depend on data makes them exact.
  void settle_sizes(const Node& node) {
    for (const std::string& name : node.outputs) {
      if (!name.empty() && !graph_.value(name).type.is_exact()) {
        compute_constant(graph_, name);
      }
    }
  }

  /// Follows the arithmetic on sizes that are only bounds, so that the tensors which it shapes get
  /// likely sizes to be judged by. Nothing is folded on their strength.
  void guess_results(const NodeView& node) {
    const auto is_guessed = [&](const std::string& name) { return stand_ins_.contains(name); };
    const auto has_value = [&](const std::string& name) {
      return is_guessed(name) || graph_.value(name).data;
    };
    const auto is_small = [&](const std::string& name) {
      return name.empty() || graph_.value(name).type.elements() <= largest_guess;
    };
    const std::vector<std::string> reads = node.node().reads();
    const bool follows = node.op().reads_only_shapes || (std::ranges::any_of(reads, is_guessed) &&
                                                         std::ranges::all_of(reads, has_value));
    if (!follows || node.op().structural || !is_repeatable(node.node()) ||
        !std::ranges::all_of(node.node().outputs, is_small)) {
      return;
    }
    Graph likely = isolated(node);
    for (const std::string& name : reads) {
      if (is_guessed(name)) {
        likely.values[name] = tensor_value(stand_ins_.at(name));
      }
    }
    try {
      evaluate_node(likely, node.node());
    } catch (const InputError&) {
      return;  // the real sizes may fit where the bounds do not
    }
    for (const std::string& name : node.node().outputs) {
      if (!name.empty() && likely.value(name).data) {
        stand_ins_.emplace(name, likely.value(name).data.value());
      }
    }
  }

  Graph& graph_;
  IndexedGraph index_;
  /// A file of structure alone has constants whose values nobody knows.
  std::set<std::string, std::less<>> unknown_;
  StandIns stand_ins_;
};

}  // namespace

bool is_repeatable(const Node& node) {
  const Operator& op = find_operator(node.op);
  return !op.random && !op.declared_only && std::ranges::all_of(node.bodies(), [](auto* body) {
    return std::ranges::all_of(body->nodes, is_repeatable);
  });
}

bool is_folded(const NodeView& node) {
  return std::ranges::any_of(node.node().outputs, [&](const std::string& name) {
    return !name.empty() && node.graph().value(name).constant;
  });
}

void run_on_host(Graph& graph, const Node& node) { evaluate_node_dequantised(graph, node); }

void infer_and_fold(Graph& graph) {
  infer_under_guard(graph, [](Node&, const std::function<void()>& infer) { infer(); });
}

void infer_under_guard(Graph& graph, const TypingGuard& guard) {
  Folder folder(graph);
  for (Node& node : graph.nodes) {
    guard(node, [&] { folder.add(node); });
  }
  for (const std::string& name : graph.outputs) {
    graph.value(name);  // throws if nothing defines it
  }
}

bool invent_missing_weights(Graph& graph) {
  const IndexedGraph index(graph);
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
  evaluate_graph(graph, [](Graph& own, const Node& node) {
    if (is_folded({own, node})) {
      run_on_host(own, node);
    }
  });
}

void drop_weights(Graph& graph) {
  constexpr int64_t largest_kept = 1 << 12;
  for (auto& [name, value] : graph.values) {
    if (is_float(value.type.dtype) && !value.type.quantisation &&
        value.type.elements() > largest_kept) {
      value.data.reset();
    }
  }
}

}  // namespace opsweep
