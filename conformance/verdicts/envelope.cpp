#include "conformance/verdicts/envelope.h"

#include <algorithm>
#include <cmath>

#include "conformance/verdicts/graphs/graph_bounds.h"
#include "conformance/verdicts/own_error.h"
#include "conformance/verdicts/propagation/ranking.h"
#include "conformance/verdicts/propagation/step.h"
#include "core/formats/standard_graph.h"
#include "core/ops/composite.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/unrolling.h"

namespace opsweep {
namespace {

using Envelopes = std::map<std::string, Envelope>;

/// A result with many right values stays so through a node that only casts or reshapes it.
void inherit_objection(const NodeView& node, const Envelopes& earlier, Envelope& envelope) {
  static const std::set<std::string> keeping_order{"Cast", "Identity", "Reshape", "Squeeze",
                                                   "Unsqueeze"};
  const auto input =
      keeping_order.contains(node.node().op) ? earlier.find(node.node().inputs[0]) : earlier.end();
  if (input != earlier.end() && input->second.objection) {
    envelope.objection = [source = input->second](const Tensor& actual) {
      Tensor before(source.expected.type());
      before.set_reals(actual.reals());
      return source.objection(before);
    };
  }
}

/// Whether a device is given a composite as one node, and so need not round between its parts.
bool may_be_fused(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const NodeView view(graph, node);
    return is_made_of_parts(view) && is_exported_whole(view.op());
  });
}

/// Follows the errors of a case's nodes to its outputs.
class Follower {
 public:
  Follower(const Standard& standard, const Case& test)
      : standard_(standard),
        graph_(unrolled(test.graph, test.inputs, standard.accumulator)),
        real_(standard.accumulator ? evaluate_in_order(graph_, test.inputs, *standard.accumulator)
                                   : evaluate_float(graph_, test.inputs)),
        fused_(!standard.accumulator && may_be_fused(test.graph)),
        may_branch_(fused_ && has_structure(test.graph)),
        own_error_([standard](const NodeView& node, size_t output, const Tensor& result) {
          return own_error_of(node, output, result, standard);
        }) {}

  std::vector<Envelope> envelopes() && {
    for (const Node& node : graph_.nodes) {
      for (const std::string& name : node.reads()) {
        last_readers_[name] = &node;
      }
    }
    for (const Node& node : graph_.nodes) {
      follow(node);
    }
    std::vector<Envelope> outputs;
    for (const std::string& name : graph_.outputs) {
      outputs.push_back(std::move(envelopes_.at(name)));
      if (path_in_doubt_) {
        outputs.back().bounds.assign(outputs.back().expected.size(), HUGE_VAL);
        outputs.back().copies_bits = false;
      }
    }
    return outputs;
  }

 private:
  void follow(const Node& node) {
    const NodeView view(real_, node);
    only_moves_ = only_moves_ && view.op().effect == Effect::moves;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (view.has_output(i)) {
        envelopes_.emplace(node.outputs[i], envelope_of({view, i, ranges_, own_error_, fused_}));
      }
    }
    for (const std::string& name : node.reads()) {
      if (last_readers_.at(name) == &node) {
        ranges_.erase(name);
      }
    }
  }

  Envelope envelope_of(const Step& step) {
    const NodeView& node = step.node;
    const std::string& name = node.node().outputs[step.output];
    Envelope envelope{graph_.value(name).type, step.expected()};
    envelope.type.shape = envelope.expected.shape();  // it may depend on the data
    const bool inherits = !step.inexact_inputs().empty();
    const bool stated =
        standard_.accumulator && !inherits && (has_stated_order(node) || is_basic_arithmetic(node));
    std::optional<Span> span;
    if (inherits) {
      span = inherited_span(step);
      set_bounds(envelope, reach_of(step, *span));
    } else if (!stated) {
      set_bounds(envelope, own_error_(node, step.output, envelope.expected));
    }
    // The unrolled graph shows only the reference's path, and not which values chose it.
    const bool may_steer =
        may_branch_ && envelope.expected.size() == 1 && !is_float(envelope.expected.dtype());
    path_in_doubt_ = path_in_doubt_ || (may_steer && !envelope.bounds.empty());
    inherit_objection(node, envelopes_, envelope);
    path_in_doubt_ = path_in_doubt_ || (fused_ && !envelope.objection && reads_one_of_many(node));
    if (const auto& objection = float_kernel(node).objection; objection && !stated) {
      envelope.objection = within_inherited_bounds(
          step, inherits ? envelope.bounds : std::vector<double>(), objection(node, step.output));
    }
    envelope.holds_sums = !stated && is_float(envelope.expected.dtype()) && sums_terms(node.op());
    const bool exact = envelope.bounds.empty() && (only_moves_ || !fused_) &&
                       keeps_codes({graph_, node.node()}, envelope.type);
    envelope.steps = envelope.type.quantisation && !exact ? 1 : 0;
    const bool moves = fused_ ? only_moves_ : node.op().effect == Effect::moves;
    envelope.copies_bits = stated || (moves && envelope.bounds.empty());
    if (last_readers_.contains(name)) {
      hand_on(step, envelope, std::move(span));
    }
    if (!graph_.is_output(name)) {
      envelope.bounds = std::vector<double>();
    }
    return envelope;
  }

  /// Whether an input has many right values, of which the reference gave one.
  bool reads_one_of_many(const NodeView& node) const {
    return !node.op().reads_only_shapes &&
           std::ranges::any_of(node.node().inputs, [&](const std::string& name) {
             return envelopes_.contains(name) && envelopes_.at(name).objection;
           });
  }

  Span inherited_span(const Step& step) const {
    Span span = span_of(step);
    // The activation that a vendor's layer ends in may turn a NaN into anything.
    for (int64_t i = 0; !fused_ && i < span.size(); ++i) {
      if (std::isnan(span.low[i])) {
        span.open(i);
      }
    }
    return span;
  }

  static std::vector<double> reach_of(const Step& step, const Span& span) {
    const Tensor& expected = step.expected();
    return step.skips_rounding() ? Range::nearest(span, expected.type()).span().reach_from(expected)
                                 : span.reach_from(expected);
  }

  /// Records what the readers of a result may be given.
  void hand_on(const Step& step, const Envelope& envelope, std::optional<Span> span) {
    if (!span && !fused_ && envelope.bounds.empty() && envelope.steps == 0) {
      return;
    }
    const Tensor& expected = envelope.expected;
    if (!span) {
      span = step.skips_rounding() ? step.span_at({}) : Span::around(expected, envelope.bounds);
    }
    if (fused_ && is_float(expected.dtype()) && float_kernel(step.node).tolerance) {
      allow_for_overflow(expected.dtype(), *span);
    }
    Range range =
        fused_ ? Range::enclosing(*span, expected.type()) : Range::nearest(*span, expected.type());
    if (envelope.type.quantisation && (!envelope.bounds.empty() || envelope.steps > 0)) {
      range = {stepped(range.low, envelope.type, -envelope.steps),
               stepped(range.high, envelope.type, envelope.steps)};
    }
    if (!range.is_only(expected)) {
      ranges_.emplace(step.node.node().outputs[step.output], std::move(range));
    }
  }

  Standard standard_;
  Graph graph_;
  /// The same in real numbers, with every value's data.
  Graph real_;
  bool fused_;
  bool may_branch_;
  OutputTolerance own_error_;
  /// No node so far computes or selects.
  bool only_moves_ = true;
  /// A correct device may take other branches or another number of trips, or go on from another of
  /// many right values.
  bool path_in_doubt_ = false;
  std::map<std::string, const Node*> last_readers_;
  Ranges ranges_;
  Envelopes envelopes_;
};

}  // namespace

std::vector<Envelope> envelopes_of(const Case& test, std::optional<DType> accumulator) {
  if (test.is_graph()) {
    Graph graph = test.graph;
    graph.bind_inputs(test.inputs);
    return bound_graph(graph, test.data, test.precision);
  }
  std::vector<Envelope> envelopes = Follower({accumulator, test.precision}, test).envelopes();
  for (size_t i = 0; i < envelopes.size() && is_unpatterned(test.data); ++i) {
    if (is_float(envelopes[i].type.dtype) && !envelopes[i].bounds.empty()) {
      envelopes[i].likely_errors = std::async(std::launch::deferred, [=] {
        return Follower({accumulator, test.precision, true}, test).envelopes()[i].bounds;
      });
    }
  }
  return envelopes;
}

}  // namespace opsweep
