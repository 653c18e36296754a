// The expected values are the graph's own meaning: each node in real numbers, and each quantised
// result rounded to its codes. Beside every inexact value goes a range, which holds whatever a
// correct device may have there, whether it rounds the value or keeps it wide.
//
// The first walk carries the ranges by interval arithmetic alone, which is a proof. If they grow
// loose, and the data lie in no pattern, a second walk runs Trials too, and cuts each range down to
// a multiple of their spread.

#include "conformance/verdicts/graphs/graph_bounds.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "conformance/verdicts/graphs/regrouping.h"
#include "conformance/verdicts/graphs/trials.h"
#include "conformance/verdicts/own_error.h"
#include "conformance/verdicts/propagation/ranking.h"
#include "core/float_format.h"
#include "core/links.h"
#include "core/ops/composite.h"
#include "core/values.h"
#include "reference_ops/quantisation.h"
#include "reference_ops/unrolling.h"

namespace opsweep {
namespace {

/// In spreads: how far one element may be off, and how far they may be on average.
constexpr double element_margin = 4;
constexpr double average_margin = 2;

double root_mean_square(const std::vector<double>& values) {
  double squares = 0;
  for (const double value : values) {
    squares += std::isfinite(value) ? value * value : 0;
  }
  return std::sqrt(squares / std::max<double>(std::ssize(values), 1));
}

double work_of(const NodeView& node) {
  const int64_t terms = sums_terms(node.op()) ? node.op().terms(node) : 1;
  return node.has_output(0)
             ? static_cast<double>(node.output().elements()) * static_cast<double>(terms)
             : 0;
}

bool is_narrow_float(DType type) { return is_float(type) && size_of(type) < 4; }

/// Whether the least error of an input may change the result by much, which a trial could miss.
bool jumps(const Step& step) {
  static const std::set<std::string> stepping{"Ceil",  "Floor",  "Hardmax", "Mod",
                                              "Round", "Shrink", "Sign",    "ThresholdedRelu"};
  const DType result = step.expected().dtype();
  const bool is_coarse = !is_float(result) || size_of(result) == 1;
  const auto is_cause = [&](size_t i) {
    const DType type = step.node.input(i).dtype;
    return is_float(type) ? is_coarse && step.op() != "QuantizeLinear"
                          : type == DType::boolean || result == DType::boolean ||
                                step.node.op().operand(i).kind == OperandKind::parameter;
  };
  return stepping.contains(step.op()) || std::ranges::any_of(step.inexact_inputs(), is_cause);
}

/// The interval of a large node costs several evaluations and is then cut down anyway. It is still
/// needed to find a pole or the edge of a domain, and to keep a clamp's result within its bounds.
bool needs_interval(const Step& step) {
  static const std::set<std::string> with_poles{"Acos", "Acosh", "Asin",       "Atanh", "Div",
                                                "Log",  "Pow",   "Reciprocal", "Sqrt",  "Tan"};
  const bool is_small = step.expected().size() <= 1 << 16 && work_of(step.node) <= 1 << 20;
  return is_small || with_poles.contains(step.op()) || step.node.op().effect == Effect::selects ||
         jumps(step);
}

/// Integers wrap, so a result need not lie between those at the ends of its inputs' ranges.
void open_what_may_wrap(const Step& step, Span& span) {
  const auto is_integer = [](DType type) { return !is_float(type) && type != DType::boolean; };
  const bool may_wrap = is_integer(step.expected().dtype()) && !is_composite(step.node) &&
                        step.node.op().effect == Effect::computes &&
                        std::ranges::any_of(step.inexact_inputs(), [&](size_t i) {
                          return is_integer(step.node.input(i).dtype);
                        });
  for (int64_t i = 0; may_wrap && i < span.size(); ++i) {
    if (span.low[i] != span.high[i]) {
      span.open(i);
    }
  }
}

/// What a reader may be given of a quantised result: codes within `steps` of the nearest, or the
/// value that was never requantised. A range that ends at zero is a Relu, so that end holds.
Range range_of_codes(const Range& unrounded, const TensorType& type, int steps) {
  Range range{stepped(unrounded.low, type, -steps), stepped(unrounded.high, type, steps)};
  const int64_t zero = type.quantisation.value().zero_point;
  const double least = zero == lowest_of(type.dtype) ? 0 : -HUGE_VAL;
  const double most = zero == highest_of(type.dtype) ? 0 : HUGE_VAL;
  for (int64_t i = 0; i < range.low.size(); ++i) {
    range.low.set_real(
        i, std::fmin(range.low.real(i), std::clamp(unrounded.low.real(i), least, most)));
    range.high.set_real(
        i, std::fmax(range.high.real(i), std::clamp(unrounded.high.real(i), least, most)));
  }
  return range;
}

/// What is known of a value from the nodes before it.
struct Ancestry {
  /// It depends on the values of the graph's inputs.
  bool varies = false;
  /// A node has done more than move it.
  bool is_computed = false;
  bool shape_in_doubt = false;
};

class GraphFollower {
 public:
  /// `graph` has only nodes with float kernels.
  GraphFollower(const Graph& graph, std::optional<DType> precision, bool may_branch,
                std::optional<Trials> trials)
      : graph_(graph),
        real_(graph),
        links_(graph),
        precision_(precision),
        may_branch_(may_branch),
        trials_(std::move(trials)),
        own_error_([precision](const NodeView& node, size_t output, const Tensor& result) {
          return own_error_of(node, output, result, {.precision = precision});
        }) {
    for (auto& [name, value] : real_.values) {
      value.type = unquantised_type(value.type);
      if (value.data) {
        value.data = dequantise(*value.data);
      }
      ancestries_[name].varies = !value.constant;
    }
  }

  /// With `gives_up`, nothing once a range is loose.
  std::optional<std::vector<Envelope>> envelopes(bool gives_up) && {
    for (const Node& node : graph_.nodes) {
      follow(node);
      if (gives_up && is_loose_) {
        return std::nullopt;
      }
    }
    std::vector<Envelope> outputs;
    for (const std::string& name : graph_.outputs) {
      Envelope& output = outputs.emplace_back(
          envelopes_.contains(name) ? envelopes_.at(name)
                                    : exact_envelope(graph_.value(name).data.value()));
      if (path_in_doubt_ || ancestries_.at(name).shape_in_doubt) {
        output = {.type = output.type,
                  .expected = output.expected,
                  .bounds = std::vector(output.expected.size(), HUGE_VAL),
                  .any_shape = true};
      }
    }
    return outputs;
  }

 private:
  /// One output of a node, on its way from its inputs' ranges to its own.
  struct Finding {
    const Step& step;
    const std::string& name;
    /// As the graph has it.
    TensorType type;
    int steps = 0;
    Span span;
    /// Of the trials, if they can tell.
    std::vector<double> spread;
    Objection objection;
  };

  void follow(const Node& node) {
    evaluate_node(real_, node);
    const NodeView view(real_, node);
    const bool trials_hold = trials_ && trials_->run(view);
    std::map<std::string, Tensor> rounded;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!view.has_output(i)) {
        continue;
      }
      const Step step{view, i, ranges_, own_error_, true};
      Finding finding = find(step, trials_hold);
      if (links_.is_output(finding.name)) {
        envelopes_.emplace(finding.name, envelope_of(finding));
      }
      const Tensor held = dequantise(quantise(step.expected(), finding.type));
      hand_on(finding, held);
      rounded.emplace(finding.name, held);
    }
    for (auto& [name, held] : rounded) {
      real_.value(name).data = std::move(held);
    }
    regrouping_.note(view);
    for (const std::string& name : node.reads()) {
      if (links_.readers(name).back() == &node) {
        forget(name);
      }
    }
  }

  void forget(const std::string& name) {
    ranges_.erase(name);
    if (trials_) {
      trials_->forget(name);
    }
  }

  Ancestry ancestry_of(const Step& step, const TensorType& type) const {
    const Operator& op = step.node.op();
    Ancestry own{.is_computed = op.effect != Effect::moves,
                 .shape_in_doubt = (op.data_dependent_shape || !type.is_exact()) &&
                                   decides_shape_inexactly(step)};
    for (const std::string& name : step.node.node().reads()) {
      const Ancestry& read = ancestries_.at(name);
      own.varies = own.varies || (read.varies && !op.reads_only_shapes);
      own.is_computed = own.is_computed || read.is_computed;
      own.shape_in_doubt = own.shape_in_doubt || read.shape_in_doubt;
    }
    return own;
  }

  static bool decides_shape_inexactly(const Step& step) {
    return std::ranges::any_of(step.inexact_inputs(), [&](size_t i) {
      return step.node.op().data_dependent_shape ||
             step.node.op().operand(i).kind == OperandKind::parameter;
    });
  }

  /// Beyond the node's own bound: what a compiler may do to it and its neighbours.
  std::vector<double> rewriting_error(const Finding& finding, bool likely) const {
    const Step& step = finding.step;
    if (step.op() == "QuantizeLinear" && !is_float(step.expected().dtype()) &&
        ancestries_.at(step.node.node().inputs[0]).is_computed) {
      // It ends a kernel on integers, whose result may be a step from the nearest.
      return std::vector(step.expected().size(), 1.0);
    }
    return ancestries_.at(finding.name).varies && !finding.type.quantisation
               ? regrouping_.error_of(step, likely)
               : std::vector<double>();
  }

  Finding find(const Step& step, bool trials_hold) {
    const std::string& name = step.node.node().outputs[step.output];
    const Tensor& expected = step.expected();
    Finding finding{step, name, graph_.value(name).type};
    ancestries_[name] = ancestry_of(step, finding.type);
    finding.type.shape = expected.shape();  // it may depend on the data
    finding.type.sizes = Sizes::exact;
    finding.steps =
        finding.type.quantisation && !keeps_codes({graph_, step.node.node()}, finding.type) ? 1 : 0;
    if (ancestries_.at(name).shape_in_doubt) {
      finding.span = Span::all_open(expected.size());
      return finding;
    }

    const bool inherits = !step.inexact_inputs().empty();
    const bool is_estimated = trials_hold && !(inherits && jumps(step));
    const std::vector<double> rewriting = rewriting_error(finding, false);
    Span own = step.span_at({});
    own.widen(rewriting);
    const bool has_interval = inherits && (!is_estimated || needs_interval(step));
    finding.span = has_interval ? span_of(step) : own;
    if (has_interval) {
      finding.span.widen(rewriting);
      open_what_may_wrap(step, finding.span);
    }
    if (is_estimated) {
      trials_->disturb(name, disturbance(finding, own));
      finding.spread = trials_->spread(name, expected);
      if (inherits) {
        narrow_to_spread(finding, has_interval);
        finding.span.cover(own);
      }
    }
    if (const auto& objection = float_kernel(step.node).objection) {
      finding.objection = objection(step.node, step.output);
    }
    if (!trials_ && !is_loose_) {
      is_loose_ = is_loose(finding, inherits);
    }
    return finding;
  }

  /// How far a trial moves each result. In a narrow float the worst case can exceed the value, so
  /// there a node's likely error stands in for it.
  std::vector<double> disturbance(const Finding& finding, const Span& own) {
    const Step& step = finding.step;
    const Tensor& expected = step.expected();
    std::vector<double> errors = Range::enclosing(own, expected.type()).span().reach_from(expected);
    if (!is_narrow_float(expected.dtype())) {
      return errors;
    }
    has_narrow_floats_ = true;
    Span likely =
        float_kernel(step.node).likely_error
            ? Span::around(expected, own_error_of(step.node, step.output, expected,
                                                  {.precision = precision_, .likely = true}))
            : step.span_at({});
    likely.widen(rewriting_error(finding, true));
    std::ranges::transform(errors,
                           Range::enclosing(likely, expected.type()).span().reach_from(expected),
                           errors.begin(), [](double a, double b) { return std::min(a, b); });
    return errors;
  }

  void narrow_to_spread(Finding& finding, bool has_interval) const {
    const std::vector<double> centres = finding.step.expected().reals();
    // As in aggregate.cpp, likely errors leave room for any that keep four good bits.
    const double least = has_narrow_floats_ ? root_mean_square(centres) / 16 : 0;
    const DType type = finding.step.expected().dtype();
    Span& span = finding.span;
    for (int64_t i = 0; i < span.size(); ++i) {
      // Errors too small for any trial to show can still tip a rounding.
      const double last_place =
          is_float(type) && std::isfinite(centres[i]) ? format_of(type).ulp(centres[i]) : 0;
      const double radius =
          std::max(element_margin * std::max(finding.spread[i], least), last_place);
      const bool can_tell = std::isfinite(centres[i]) && std::isfinite(radius);
      if (!has_interval && !can_tell) {
        span.open(i);
      } else if (!has_interval) {
        span.low[i] = centres[i] - radius;
        span.high[i] = centres[i] + radius;
      } else if (can_tell && !span.is_open(i)) {
        span.low[i] = std::max(span.low[i], centres[i] - radius);
        span.high[i] = std::min(span.high[i], centres[i] + radius);
      }
    }
  }

  /// Whether trials could do much better: it leaves fewer than eight good bits, or several steps.
  static bool is_loose(const Finding& finding, bool inherits) {
    const Tensor& expected = finding.step.expected();
    if (!is_float(expected.dtype()) || !(inherits || is_narrow_float(expected.dtype()))) {
      return false;
    }
    const double several_steps =
        finding.type.quantisation ? element_margin * finding.type.scale() : 0;
    return root_mean_square(finding.span.reach_from(expected)) >
           std::max(root_mean_square(expected.reals()) / 256, several_steps);
  }

  Envelope envelope_of(const Finding& finding) const {
    const Step& step = finding.step;
    const Tensor& expected = step.expected();
    const bool inherits = !step.inexact_inputs().empty();
    Envelope envelope{.type = finding.type, .expected = expected, .steps = finding.steps};
    Span span = finding.span;
    if (inherits) {
      open_nans(span);
    }
    set_bounds(envelope,
               (step.skips_rounding() ? Range::nearest(span, expected.type()).span() : span)
                   .reach_from(expected));
    envelope.copies_bits = !ancestries_.at(finding.name).is_computed && envelope.bounds.empty();
    envelope.holds_sums = is_float(expected.dtype()) && sums_terms(step.node.op()) && !inherits;
    if (finding.objection && inherits && !is_ranking(step)) {
      envelope.bounds.assign(expected.size(), HUGE_VAL);
    } else if (finding.objection) {
      envelope.objection = within_inherited_bounds(
          step, inherits ? envelope.bounds : std::vector<double>(), finding.objection);
    }
    if (!finding.spread.empty() && !envelope.bounds.empty() && is_float(finding.type.dtype)) {
      std::vector<double> likely = finding.spread;
      for (int64_t i = 0; i < span.size(); ++i) {
        likely[i] = std::isinf(envelope.bounds[i]) ? HUGE_VAL : likely[i] * average_margin;
      }
      envelope.likely_errors = std::async(std::launch::deferred, [likely] { return likely; });
    }
    return envelope;
  }

  /// A fused activation may turn a NaN into anything.
  static void open_nans(Span& span) {
    for (int64_t i = 0; i < span.size(); ++i) {
      if (std::isnan(span.low[i]) || std::isnan(span.high[i])) {
        span.open(i);
      }
    }
  }

  /// Records what the readers of a result may be given, where the reference gives them `held`.
  void hand_on(Finding& finding, const Tensor& held) {
    const Step& step = finding.step;
    const DType type = held.dtype();
    // With an objection, the reference gave one of many right values.
    Span span = finding.objection ? Span::all_open(held.size()) : std::move(finding.span);
    if (ancestries_.at(finding.name).is_computed) {
      open_nans(span);
    }
    if (is_float(type) && step.node.op().effect == Effect::computes) {
      allow_for_overflow(type, span);
    }
    Range range = Range::enclosing(span, held.type());
    if (finding.type.quantisation) {
      range = range_of_codes(range, finding.type, finding.steps);
    }
    // Large integers are not all doubles, so a span cannot say that they are exact.
    const bool is_exact = range.is_only(held) || (!is_float(type) && span.low == span.high);
    // The unrolled graph shows only the reference's path, and not which values chose it.
    path_in_doubt_ =
        path_in_doubt_ || (may_branch_ && !is_exact && held.size() == 1 && !is_float(type));
    if (is_exact || links_.readers(finding.name).empty()) {
      forget(finding.name);
      return;
    }
    if (trials_) {
      hand_on_trials(finding, range);
    }
    ranges_.emplace(finding.name, std::move(range));
  }

  void hand_on_trials(const Finding& finding, const Range& range) {
    if (finding.spread.empty()) {
      trials_->scatter(finding.name, range);
    } else if (finding.steps > 0) {
      const ChannelOf channel_of(finding.type);
      std::vector<double> steps(finding.spread.size());
      for (int64_t i = 0; i < std::ssize(steps); ++i) {
        steps[i] = finding.type.scale(channel_of(i));
      }
      trials_->disturb(finding.name, steps);
    }
    trials_->confine(finding.name, range);
  }

  const Graph& graph_;
  /// The same in real numbers, with the data of every value so far.
  Graph real_;
  Links links_;
  std::optional<DType> precision_;
  bool may_branch_;
  std::optional<Trials> trials_;
  OutputTolerance own_error_;
  Regrouping regrouping_;
  std::map<std::string, Ancestry> ancestries_;
  Ranges ranges_;
  std::map<std::string, Envelope> envelopes_;
  bool is_loose_ = false;
  bool has_narrow_floats_ = false;
  /// A correct device may take other branches, or another number of trips.
  bool path_in_doubt_ = false;
};

/// Few results need many trials to show their spread. Many results show it in one.
int random_trials_for(const Graph& graph) {
  double work = 0;
  for (const Node& node : graph.nodes) {
    work += work_of({graph, node});
  }
  return work > 1e7 ? 3 : 7;
}

}  // namespace

Envelope exact_envelope(const Tensor& result) {
  Tensor values = dequantise(result);
  if (const TensorType& type = result.type(); type.quantisation && type.dtype == DType::int32) {
    // float32 does not hold every such code.
    values = Tensor({DType::float64, type.shape});
    const ChannelOf channel_of(type);
    for (int64_t i = 0; i < result.size(); ++i) {
      values.set_real(i,
                      (result.real(i) - type.quantisation->zero_point) * type.scale(channel_of(i)));
    }
  }
  return {.type = result.type(), .expected = std::move(values), .copies_bits = true};
}

std::vector<Envelope> bound_graph(const Graph& graph, DataSet data,
                                  std::optional<DType> precision) {
  Graph bound = graph;
  bound.inputs.clear();
  const Graph plain = unrolled(bound, {});
  const bool may_branch = has_structure(graph);
  std::optional<std::vector<Envelope>> proved =
      GraphFollower(plain, precision, may_branch, std::nullopt).envelopes(is_unpatterned(data));
  return proved ? std::move(*proved)
                : GraphFollower(plain, precision, may_branch, Trials(random_trials_for(plain)))
                      .envelopes(false)
                      .value();
}

}  // namespace opsweep
