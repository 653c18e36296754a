#include "conformance/verdicts/propagation/step.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/float_format.h"
#include "core/random.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

bool is_cast(const Step& step) { return step.op() == "Cast" || step.op() == "CastLike"; }

/// The result in binary64, which holds any product of narrower values.
Span unrounded_span(const Step& step, const Graph& graph) {
  const NodeView node(graph, graph.nodes[0]);
  if (is_cast(step)) {
    return Span::around(node.data(0));
  }
  Graph wide = widened(node, DType::float64);
  const Tensor result = evaluate_isolated(wide);
  const bool is_rounded = step.expected().dtype() == DType::float64;
  return Span::around(result, is_rounded ? within_ulps(1)(node, result) : std::vector<double>());
}

/// The step's node in binary64 if it takes that, so that roundings do not pass for sensitivity.
Tensor result_at(const Step& step, const Sample& sample) {
  Graph graph = step.with(sample);
  try {
    Graph wide = widened({graph, graph.nodes[0]}, DType::float64);
    return evaluate_isolated(wide, step.output);
  } catch (const InputError&) {
    return evaluate_isolated(graph, step.output);
  }
}

/// How far the result moves from `centre`; without limit if that cannot be told.
std::vector<double> movement(const Step& step, const Tensor& centre, const Sample& sample) {
  const Tensor moved = result_at(step, sample);
  step.node.require(moved.shape() == centre.shape(), "changes its shape");
  std::vector<double> apart(centre.size());
  for (int64_t i = 0; i < centre.size(); ++i) {
    const double change = moved.real(i) == centre.real(i) ? 0 : moved.real(i) - centre.real(i);
    apart[i] = std::isnan(change) ? HUGE_VAL : std::abs(change);
  }
  return apart;
}

/// Moves one group of an input's elements at a time, each to a random side, and adds up what that
/// does. With a group for each element that matters to a result, this is the first-order worst
/// case. With more elements it is several deviations of errors that all are at their bounds.
std::vector<double> probed_reach(const Step& step, size_t input, const Tensor& centre) {
  constexpr int64_t most_groups = 17;  // a prime, so that no stride falls into one group
  const std::string& name = step.node.node().inputs[input];
  const Tensor& values = step.node.data(input);
  const Range& range = *step.range(input);
  const std::vector<double> radius = range.span().reach_from(values);
  const int64_t groups = std::min(most_groups, values.size());
  Random random(input);
  std::vector<double> reach(centre.size());
  for (int64_t group = 0; group < groups; ++group) {
    Tensor moved = Tensor::of_bytes(values.type(), values.chars());
    for (int64_t i = group; i < values.size(); i += groups) {
      moved.set_real(i, std::isinf(radius[i]) ? NAN : values.real(i) + random.sign() * radius[i]);
    }
    std::ranges::transform(reach, movement(step, centre, {{name, moved}}), reach.begin(),
                           std::plus());
  }
  // Errors with a common cause go one way, or scale the values.
  for (const Tensor& end : {range.low, range.high, range.outermost()}) {
    std::ranges::transform(reach, movement(step, centre, {{name, end}}), reach.begin(),
                           [](double a, double b) { return std::max(a, b); });
  }
  return reach;
}

/// For operators with no rule, such as recurrent layers.
Span probed_span(const Step& step) {
  const std::vector<size_t> inexact = step.inexact_inputs();
  const auto is_discrete = [&](size_t i) { return !is_float(step.node.input(i).dtype); };
  if (!is_float(step.expected().dtype()) || std::ranges::any_of(inexact, is_discrete)) {
    return Span::all_open(step.expected().size());
  }
  const Tensor centre = result_at(step, {});
  Span span = Span::around(step.expected());
  for (const size_t input : inexact) {
    span.widen(probed_reach(step, input, centre));
  }
  return step.with_own_error(std::move(span));
}

}  // namespace

const Tensor& Step::expected() const {
  return node.graph().value(node.node().outputs[output]).data.value();
}

const Range* Step::range(size_t input) const {
  const auto found = node.has_input(input) ? ranges.find(node.node().inputs[input]) : ranges.end();
  return found == ranges.end() ? nullptr : &found->second;
}

std::vector<size_t> Step::inexact_inputs() const {
  const size_t read = node.op().reads_only_shapes ? 0 : is_cast(*this) ? 1 : node.input_count();
  std::vector<size_t> inputs;
  for (size_t i = 0; i < read; ++i) {
    if (range(i) != nullptr) {
      inputs.push_back(i);
    }
  }
  return inputs;
}

Graph Step::with(const Sample& sample) const {
  Graph graph = isolated(node);
  for (const auto& [name, data] : sample) {
    graph.value(name).data = data;
  }
  return graph;
}

bool Step::skips_rounding() const {
  // These round correctly, so they have no tolerance that would hold the unrounded result. A cast
  // to a type of 8 bits or fewer is there for its rounding.
  static const std::set<std::string> rounding{"Add", "Sub", "Mul", "PRelu", "Cast", "CastLike"};
  const DType type = expected().dtype();
  return fused && is_float(type) && size_of(type) > 1 &&
         (rounding.contains(op()) || (op() == "Sum" && node.input_count() <= 2));
}

Span Step::span_at(const Sample& sample) const {
  if (skips_rounding()) {
    return unrounded_span(*this, with(sample));
  }
  if (sample.empty()) {
    return Span::around(expected(), own_error(node, output, expected()));
  }
  Graph graph = with(sample);
  const Tensor result = evaluate_isolated(graph, output);
  node.require(result.shape() == expected().shape(), "changes its shape");
  return Span::around(result, own_error({graph, graph.nodes[0]}, output, result));
}

Span Step::with_own_error(Span span) const {
  Sample outermost;
  for (const size_t i : inexact_inputs()) {
    outermost.emplace(node.node().inputs[i], range(i)->outermost());
  }
  Graph graph = with(outermost);
  const Tensor result = evaluate_isolated(graph, output);
  std::vector<double> errors = own_error(node, output, expected());
  const std::vector<double> outer = own_error({graph, graph.nodes[0]}, output, result);
  errors.resize(std::max(errors.size(), outer.size()));
  for (size_t i = 0; i < outer.size(); ++i) {
    errors[i] = std::fmax(errors[i], outer[i]);
  }
  span.cover(Span::around(expected()));
  span.widen(errors);
  return span;
}

Span span_of(const Step& step) {
  if (step.inexact_inputs().empty()) {
    return step.span_at({});
  }
  try {
    for (const auto rule : {span_of_elementwise, span_of_ranking, span_of_monotonic,
                            span_of_product, span_of_softmax, span_of_definition}) {
      if (std::optional<Span> span = rule(step)) {
        return std::move(*span);
      }
    }
    return probed_span(step);
  } catch (const InputError&) {
    // Some values in the ranges make the node invalid, such as an index past its axis.
    return Span::all_open(step.expected().size());
  }
}

}  // namespace opsweep
