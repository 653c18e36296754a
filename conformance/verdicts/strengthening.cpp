#include "conformance/verdicts/strengthening.h"

#include <algorithm>

#include "conformance/cases/case_space.h"
#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/slabs.h"
#include "conformance/verdicts/graphs/graph_weakness.h"
#include "conformance/verdicts/self_check.h"
#include "core/ops/composite.h"
#include "core/ops/softmax.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Trying a case costs as much as running it on the reference, so the costlier it is, the likelier
/// to be weak it must be.
constexpr double small_cost = 1e4;
constexpr double moderate_cost = 1e5;
constexpr double large_cost = 1.5e6;

/// How many values go into each result, where no weights set the results apart. For a norm it is a
/// guess from above.
int64_t lane_length(const NodeView& node) {
  const Operator& op = node.op();
  if (op.terms) {
    return op.weight_axis ? 0 : op.terms(node);
  }
  if (op.family == "softmax") {
    return softmax_split(node).length;
  }
  const FloatKernel* kernel = float_kernels().find(node.node().op);
  if (kernel == nullptr || !kernel->likely_error || node.input(0).quantisation ||
      op.family == "batch_norm" || op.family == "lrn") {
    return 0;
  }
  const Shape& shape = node.shape(0);
  return std::max(shape.back(),
                  element_count(shape, std::min<size_t>(2, shape.size()), shape.size()));
}

/// Whether its results may be all alike, or its bounds as wide as they are.
bool has_long_lanes(const NodeView& node, const CaseSpec& spec) {
  const DType dtype = spec.type().dtype;
  const int64_t length = lane_length(node);
  if (spec.cost <= moderate_cost) {
    return length >= 32;
  }
  if (is_float(dtype) && size_of(dtype) > 2) {
    return false;
  }
  // The maxima of a few hundred narrow values are alike, while sums need thousands.
  if (node.op().effect == Effect::selects) {
    return length >= 128;
  }
  return length >= (dtype == DType::bfloat16 || spec.cost <= large_cost ? 1000 : 100'000);
}

bool has_few_results(const Graph& graph) {
  int64_t results = 0;
  for (const std::string& name : graph.outputs) {
    results += graph.value(name).type.elements();
  }
  return results <= few_results;
}

bool can_be_tried(const Graph& graph) {
  const auto lacks_kernel = [](const Node& node) { return find_operator(node.op).declared_only; };
  return !is_huge(graph) && std::ranges::none_of(graph.nodes, lacks_kernel);
}

/// Whether a case is small, has few results, or is of a kind whose many results can still be alike.
bool is_suspect(const CaseSpec& spec, const Draft& draft) {
  const Graph& graph = draft.graph();
  const auto decides_all = [&](const Source& source) {
    // A builder's few values, such as boxes; one or two that are repeated; codes that may all
    // saturate.
    return graph.value(source.name).type.elements() <= (source.fill ? 64 : 2) ||
           (spec.type().quantised && source.domain.low > source.domain.high / 2);
  };
  if (spec.cost <= (has_few_results(graph) ? large_cost : small_cost)) {
    return true;
  }
  if (spec.cost <= moderate_cost && !draft.op().weight_axis &&
      std::ranges::any_of(draft.sources(), decides_all)) {
    return true;
  }
  const Graph parts = expand_composites(graph, is_made_of_parts);
  return std::ranges::any_of(parts.nodes,
                             [&](const Node& node) { return has_long_lanes({parts, node}, spec); });
}

bool is_weak(const Target& target, const CaseSpec& spec, uint64_t seed) {
  const Case test = build_case(target, spec, seed);
  const std::vector<Envelope> envelopes = envelopes_of(test);
  std::vector<Tensor> right;
  right.reserve(envelopes.size());
  for (const Envelope& envelope : envelopes) {
    right.push_back(quantise(envelope.expected, envelope.type));
  }
  const ComparisonResult compared = check_within(envelopes, right);
  return test.is_graph() ? find_graph_weakness(test, compared).has_value()
                         : find_weakness(target, spec, test, compared.blind_spots).has_value();
}

CaseSpec with_contrast(CaseSpec spec) {
  spec.data = DataSet::contrast;
  spec.id.replace(spec.id.rfind('/') + 1, std::string::npos, name_of(spec.data));
  return spec;
}

/// False if the case is left as it is.
bool replace_if_weak(const Target& target, uint64_t seed, CaseSpec& spec,
                     std::vector<RulePlan>& rules) {
  CaseSpec stronger = with_contrast(spec);
  if (!is_weak(target, spec, seed) || is_weak(target, stronger, seed)) {
    return false;
  }
  for (RulePlan& rule : rules) {
    for (SidePlan& side : rule.sides) {
      if (side.case_id == spec.id) {
        side.case_id = stronger.id;
      }
    }
  }
  spec = std::move(stronger);
  return true;
}

/// Whether errors may add up in its sums until they matter: those of a narrow type, or of many
/// nodes.
bool is_suspect_graph(const Target& target, const CaseSpec& spec) {
  constexpr size_t many_nodes = 8;
  const std::vector<std::string>& operators = spec.graph->operators;
  const auto has_weights = [&](const std::string& name) {
    const auto row = std::ranges::find(target.rows, name, &Row::name);
    const Operator* op =
        row != target.rows.end() ? &find_operator(row->op) : opsweep::operators().find(name);
    return op != nullptr && op->weight_axis;
  };
  // The first node's inputs are exact.
  return spec.cost <= moderate_cost &&
         (size_of(spec.type().dtype) < 4 || operators.size() >= many_nodes) &&
         std::any_of(operators.begin() + 1, operators.end(), has_weights);
}

}  // namespace

void strengthen_graphs(const Target& target, const Selection& selection,
                       std::vector<CaseSpec>& cases) {
  std::set<std::string> ids;
  std::ranges::transform(cases, std::inserter(ids, ids.end()), &CaseSpec::id);
  for (CaseSpec& spec : cases) {
    if (spec.data != DataSet::random || spec.placement_only || spec.id == selection.filter ||
        ids.contains(with_contrast(spec).id) || !is_suspect_graph(target, spec) ||
        !is_weak(target, spec, selection.seed)) {
      continue;
    }
    if (const auto stronger = plan_graph(target, selection, *spec.graph, DataSet::contrast);
        stronger && !is_weak(target, *stronger, selection.seed)) {
      spec = *stronger;
    }
  }
}

void strengthen(const Target& target, const Selection& selection, Plan& plan) {
  if (plan.cases.empty()) {
    return;
  }
  // The others are tried only in a row where several small cases were weak, and not by chance.
  constexpr int several = 3;
  const CaseSpace space(target, *plan.cases[0].row);
  int replaced = 0;
  std::vector<CaseSpec*> others;
  for (CaseSpec& spec : plan.cases) {
    if (spec.data != DataSet::random || spec.placement_only || spec.id == selection.filter) {
      continue;
    }
    const Draft draft = space.draft(spec.params);
    if (!can_be_tried(draft.graph())) {
      continue;
    }
    if (!is_suspect(spec, draft)) {
      others.push_back(&spec);
    } else if (replace_if_weak(target, selection.seed, spec, plan.rules) &&
               spec.cost <= small_cost && !has_few_results(draft.graph())) {
      ++replaced;
    }
  }
  for (CaseSpec* spec : others) {
    if (replaced >= several && spec->cost <= large_cost) {
      replace_if_weak(target, selection.seed, *spec, plan.rules);
    }
  }
}

}  // namespace opsweep
