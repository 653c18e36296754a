#include "conformance/verdicts/graphs/exact_part.h"

#include <algorithm>
#include <set>

#include "conformance/cases/native_evaluation.h"
#include "conformance/cases/slabs.h"
#include "conformance/verdicts/graphs/graph_bounds.h"
#include "conformance/verdicts/own_error.h"
#include "core/ops/composite.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/stepwise/kernel.h"

namespace opsweep {
namespace {

/// Whether every correct kernel gives the same values for these inputs, as for a Reshape or a Relu.
bool is_same_everywhere(const NodeView& node) {
  // A kernel elsewhere may fuse arithmetic with its neighbours.
  if (works_on_values(node) || is_composite(node) || sums_terms(node.op()) ||
      (is_basic_arithmetic(node) && is_float(node.input(0).real_dtype()))) {
    return false;
  }
  Graph real = isolated(node);
  evaluate_node(real, real.nodes[0]);
  const NodeView evaluated(real, real.nodes[0]);
  const auto& objection = float_kernel(node).objection;
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (!node.has_output(i)) {
      continue;
    }
    const Tensor& result = real.value(node.node().outputs[i]).data.value();
    if ((node.output(i).quantisation && !keeps_codes(node, node.output(i))) ||
        (objection && objection(evaluated, i)) ||
        std::ranges::any_of(own_error_of(evaluated, i, result, {}),
                            [](double bound) { return bound > 0; })) {
      return false;
    }
  }
  return true;
}

/// Evaluates the nodes that have one right result, and keeps the rest.
class ExactPart {
 public:
  ExactPart(const Case& test, const Arithmetic& arithmetic)
      : graph_(test.graph), arithmetic_(arithmetic) {
    graph_.bind_inputs(test.inputs);
  }

  void add(const Node& node, Computed computed) {
    const NodeView view(graph_, node);
    const bool is_native = computed == Computed::natively;
    const bool is_ordered = is_native && arithmetic_.accumulator && has_only_plain_values(view);
    pass_on(node, signless_);
    if (pass_on(node, inexact_)) {
      rest_.push_back(node);
    } else if (computed == Computed::by_reference) {
      evaluate_node_on_host(graph_, node, arithmetic_);
    } else if ((is_native && has_stated_bits(view)) ||
               (is_ordered && (has_stated_order(view) || is_basic_arithmetic(view)))) {
      evaluate_node_natively(graph_, node, arithmetic_);
    } else if (is_ordered && is_made_of_parts(view)) {
      Graph parts = parts_of(view);
      graph_.values.merge(parts.values);
      for (const Node& part : parts.nodes) {
        add(part, computed);
      }
    } else if (is_same_everywhere(view)) {
      evaluate_node_dequantised(graph_, node);
      if (view.op().effect != Effect::moves) {
        signless_.insert(node.outputs.begin(), node.outputs.end());
      }
    } else {
      inexact_.insert(node.outputs.begin(), node.outputs.end());
      rest_.push_back(node);
    }
  }

  std::vector<Envelope> envelopes(const Case& test) && {
    graph_.nodes = std::move(rest_);
    std::vector<Envelope> envelopes;
    if (graph_.nodes.empty()) {
      std::ranges::transform(graph_.output_data(), std::back_inserter(envelopes), exact_envelope);
    } else {
      envelopes = bound_graph(graph_, test.data, test.precision);
    }
    for (size_t i = 0; i < envelopes.size(); ++i) {
      envelopes[i].copies_bits = envelopes[i].copies_bits && !signless_.contains(graph_.outputs[i]);
    }
    return envelopes;
  }

 private:
  bool has_stated_bits(const NodeView& node) const {
    return has_fixed_point_definition(node, arithmetic_) ||
           find_stepwise_kernel(node, arithmetic_) != nullptr;
  }

  /// Marks the node's results if it reads a marked value, and says whether it does.
  static bool pass_on(const Node& node, std::set<std::string>& marked) {
    const bool reads_one = std::ranges::any_of(
        node.reads(), [&](const std::string& name) { return marked.contains(name); });
    if (reads_one) {
      marked.insert(node.outputs.begin(), node.outputs.end());
    }
    return reads_one;
  }

  Graph graph_;
  const Arithmetic& arithmetic_;
  std::vector<Node> rest_;
  std::set<std::string> inexact_;
  /// Their values are exact, but a zero may have either sign.
  std::set<std::string> signless_;
};

}  // namespace

std::vector<Envelope> envelopes_as_computed(const Case& test, const Arithmetic& arithmetic,
                                            const Computations& computations) {
  ExactPart part(test, arithmetic);
  for (const Node& node : test.graph.nodes) {
    part.add(node, computations.at(node.name));
  }
  return std::move(part).envelopes(test);
}

}  // namespace opsweep
