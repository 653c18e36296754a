// The errors of an operator's inputs, followed through the steps that define it. Those steps add
// none of their own: the operator's tolerance stands for them all.

#include <numeric>

#include "conformance/verdicts/propagation/attention_steps.h"
#include "conformance/verdicts/propagation/step.h"
#include "core/ops/composite.h"
#include "core/ops/normalisation.h"

namespace opsweep {
namespace {

/// The opset at which the definitions are written out.
constexpr int definitions_opset = 18;

using Results = std::vector<std::string>;

/// The standardised values, the mean and the inverse of the deviation.
Results standardised(Parts& parts, const std::string& x, const std::vector<int64_t>& axes,
                     double epsilon, bool centres = true) {
  const std::string mean = parts.add("ReduceMean", {x, parts.list(axes)});
  const std::string centred = centres ? parts.add("Sub", {x, mean}) : x;
  const std::string variance =
      parts.add("ReduceMean", {parts.add("Mul", {centred, centred}), parts.list(axes)});
  const std::string deviation =
      parts.add("Sqrt", {parts.add("Add", {variance, parts.scalar(epsilon)})});
  const std::string inverse = parts.add("Reciprocal", {deviation});
  return {parts.add("Mul", {centred, inverse}), mean, inverse};
}

Results layer_norm_steps(const NodeView& node, Parts& parts) {
  std::vector<int64_t> axes(node.shape(0).size() - node.axis());
  std::iota(axes.begin(), axes.end(), node.axis());
  Results results = standardised(parts, parts.input(0), axes, node.real("epsilon"),
                                 node.node().op == "LayerNormalization");
  results[0] = parts.add("Mul", {results[0], parts.input(1)});
  if (node.has_input(2)) {
    results[0] = parts.add("Add", {results[0], parts.input(2)});
  }
  return results;
}

/// With the scales' axis second to last.
std::string by_channels(const NodeView& node, Parts& parts, const std::string& name) {
  const int64_t channels = node.input(1).elements();
  const int64_t sample = element_count(node.shape(0), 1, node.rank(0));
  return parts.reshape(name, {node.shape(0)[0], channels, sample / channels});
}

std::string column_of(const NodeView& node, Parts& parts, size_t input) {
  return parts.reshape(parts.input(input), {node.input(input).elements(), 1});
}

Results scaled_and_shifted(const NodeView& node, Parts& parts, const std::string& name) {
  const std::string scaled =
      parts.add("Mul", {by_channels(node, parts, name), column_of(node, parts, 1)});
  return {parts.add("Add", {scaled, column_of(node, parts, 2)})};
}

Results group_norm_steps(const NodeView& node, Parts& parts) {
  const Shape& shape = node.shape(0);
  const int64_t groups = node.has("num_groups") ? node.integer("num_groups") : shape[1];
  const std::string grouped = parts.reshape(
      parts.input(0), {shape[0], groups, element_count(shape, 1, shape.size()) / groups});
  return scaled_and_shifted(node, parts,
                            standardised(parts, grouped, {2}, node.real("epsilon"))[0]);
}

Results batch_norm_steps(const NodeView& node, Parts& parts) {
  const std::string x = by_channels(node, parts, parts.input(0));
  if (normalises_by_batch(node)) {
    return scaled_and_shifted(node, parts, standardised(parts, x, {0, 2}, node.real("epsilon"))[0]);
  }
  const std::string variance =
      parts.add("Add", {column_of(node, parts, 4), parts.scalar(node.real("epsilon"))});
  const std::string centred = parts.add("Sub", {x, column_of(node, parts, 3)});
  return scaled_and_shifted(node, parts,
                            parts.add("Div", {centred, parts.add("Sqrt", {variance})}));
}

Results mean_variance_norm_steps(const NodeView& node, Parts& parts) {
  const std::vector<bool> chosen = standardised_axes(node);
  std::vector<int64_t> axes;
  for (size_t axis = 0; axis < chosen.size(); ++axis) {
    if (chosen[axis]) {
      axes.push_back(static_cast<int64_t>(axis));
    }
  }
  const Results plain = standardised(parts, parts.input(0), axes, 0);
  if (!node.has("epsilon")) {
    return {plain[0]};
  }
  // This epsilon is added after the root.
  const std::string deviation = parts.add("Reciprocal", {plain[2]});
  return {parts.add("Div", {parts.add("Sub", {parts.input(0), plain[1]}),
                            parts.add("Add", {deviation, parts.scalar(node.real("epsilon"))})})};
}

Results lp_norm_steps(const NodeView& node, Parts& parts) {
  const std::string norm = parts.add(node.integer("p") == 1 ? "ReduceL1" : "ReduceL2",
                                     {parts.input(0), parts.list({node.integer("axis")})});
  return {parts.add("Div", {parts.input(0), norm})};
}

const std::map<std::string, Expansion> written_out{
    {"Attention", attention_steps},
    {"BatchNormalization", batch_norm_steps},
    {"GroupNormalization", group_norm_steps},
    {"InstanceNormalization", group_norm_steps},
    {"LayerNormalization", layer_norm_steps},
    {"LpNormalization", lp_norm_steps},
    {"MeanVarianceNormalization", mean_variance_norm_steps},
    {"RMSNormalization", layer_norm_steps}};

Span span_through(const Step& whole, Graph graph, Ranges ranges, const std::string& result) {
  const OutputTolerance none = [](auto&, size_t, auto&) { return std::vector<double>(); };
  // The steps after the result are for other outputs.
  const Node* last = graph.producer(result);
  graph.nodes.resize(last != nullptr ? last - graph.nodes.data() + 1 : 0);
  for (const Node& node : graph.nodes) {
    evaluate_node(graph, node);
    const NodeView view(graph, node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const Step step{view, i, ranges, none, false};
      if (view.has_output(i) && !step.inexact_inputs().empty()) {
        ranges.emplace(node.outputs[i], Range::nearest(span_of(step), step.expected().type()));
      }
    }
  }
  const auto found = ranges.find(result);
  return whole.with_own_error(found != ranges.end() ? found->second.span()
                                                    : Span::around(whole.expected()));
}

Tensor in_binary64(const Tensor& values) {
  return Tensor::of_reals(DType::float64, values.shape(), values.reals());
}

std::optional<Span> span_of_written_out(const Step& step, const Expansion& definition) {
  Graph wide = step.with({});
  Ranges ranges;
  for (auto& [name, value] : wide.values) {
    value.data = in_binary64(value.data.value());
    value.type = value.data->type();
    if (const auto found = step.ranges.find(name); found != step.ranges.end()) {
      ranges.emplace(name, Range{in_binary64(found->second.low), in_binary64(found->second.high)});
    }
  }
  const NodeView node(wide, wide.nodes[0]);
  Parts parts(node);
  parts.graph().opset = definitions_opset;
  const Results results = definition(step.node, parts);
  return step.output < results.size()
             ? std::optional(span_through(step, parts.graph(), ranges, results[step.output]))
             : std::nullopt;
}

}  // namespace

std::optional<Span> span_of_definition(const Step& step) {
  if (step.expected().size() == 0) {
    return Span();
  }
  if (const auto steps = written_out.find(step.op()); steps != written_out.end()) {
    return span_of_written_out(step, steps->second);
  }
  if (!is_composite(step.node)) {
    return std::nullopt;
  }
  Ranges ranges;
  for (const size_t i : step.inexact_inputs()) {
    ranges.emplace(step.node.node().inputs[i], *step.range(i));
  }
  return span_through(step, parts_of(step.node), ranges, step.node.node().outputs[step.output]);
}

}  // namespace opsweep
