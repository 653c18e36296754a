#include "conformance/cases/graphs/patterns/variants.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/graphs/patterns/near_misses.h"
#include "conformance/targets/patterns/pattern_reader.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// A larger graph is not evaluated while planning.
constexpr double costliest_trial = 1e6;

/// Indices, masks and codes, which must stay inside their range in every data set. The last of
/// several is the highest, so one trial shows whether the range suits its reader.
Fill whole_numbers_in(const Domain& range) {
  return [range](const TensorType& type, Random& random) {
    const auto low = static_cast<int64_t>(std::ceil(range.low));
    const auto high = std::max(low, static_cast<int64_t>(std::floor(range.high)));
    Tensor values(type);
    for (int64_t i = 0; i < values.size(); ++i) {
      const int64_t value = i > 0 && i + 1 == values.size() ? high : random.integer(low, high);
      values.set_real(i, static_cast<double>(value == 0 && range.excludes_zero ? 1 : value));
    }
    return values;
  };
}

bool is_empty_result(const Graph& graph, const Node& node) {
  return graph.value(node.outputs[0]).type.elements() == 0;
}

/// An integer has no infinity to show it. A drawn divisor is never 0, but a computed one may be.
bool may_divide_integers_by_zero(const GraphDraft& draft, const Node& node) {
  const NodeView view(draft.graph, node);
  for (size_t i = 0; i < view.input_count(); ++i) {
    if (!view.op().operand(i).domain.excludes_zero || is_float(view.input(i).real_dtype())) {
      continue;
    }
    const auto given = draft.given.find(node.inputs[i]);
    if (given == draft.given.end() ? draft.graph.producer(node.inputs[i]) != nullptr
                                   : std::ranges::count(given->second.integers(), 0) > 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

PatternGraph variant_of(const Target& target, const GraphPattern& pattern, GraphKnobs knobs) {
  const GraphSpec spec{.knobs = knobs};
  const int64_t opset = spec.number(std::string(opset_knob), target.opsets.front());
  if (opset < oldest_opset || opset > newest_opset) {
    throw InputError("there is no opset {}", opset);
  }
  const auto near_miss = knobs.extract(std::string(near_miss_knob));
  PatternGraph variant =
      pattern_graph(pattern, written_graph(target, pattern, knobs), static_cast<int>(opset));
  if (near_miss) {
    apply_near_miss(near_miss.mapped(), target, variant);
  }
  return variant;
}

GraphDraft draft_of_pattern(const Target& target, const CaseType& type,
                            const PatternGraph& pattern) {
  GraphDraft draft = draft_in_type(target, type, pattern.graph);
  for (Source& source : draft.sources) {
    const auto range = pattern.ranges.find(source.name);
    if (range == pattern.ranges.end()) {
      continue;
    }
    source.domain = {range->second.low, range->second.high, true, source.domain.excludes_zero};
    const TensorType& held = draft.graph.value(source.name).type;
    if (!held.quantisation && !is_float(held.dtype)) {
      source.fill = whole_numbers_in(source.domain);
    }
  }
  return draft;
}

bool stays_defined(const Target& target, const CaseType& type, const PatternGraph& pattern) {
  if (std::ranges::any_of(pattern.graph.nodes,
                          [&](auto& node) { return is_empty_result(pattern.graph, node); })) {
    return false;
  }
  if (cost_of_graph(pattern.graph) > costliest_trial) {
    return true;
  }
  const GraphDraft draft = draft_of_pattern(target, type, pattern);
  if (std::ranges::any_of(draft.graph.nodes,
                          [&](auto& node) { return may_divide_integers_by_zero(draft, node); })) {
    return false;
  }
  Random random(0);
  const Case trial = finish_graph(target, draft, DataSet::random, random);
  const Graph evaluated = evaluate_float(trial.graph, trial.inputs);
  return std::ranges::all_of(evaluated.nodes, [&](const Node& node) {
    return std::ranges::all_of(evaluated.value(node.outputs[0]).data.value().reals(),
                               [](double value) { return std::isfinite(value); });
  });
}

}  // namespace opsweep
