#include "conformance/comparison/strengthening.h"

#include <algorithm>

#include "conformance/cases/case_space.h"
#include "conformance/cases/slabs.h"
#include "conformance/comparison/self_check.h"
#include "core/ops/composite.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Whether its results each come of a long lane, with no weights to set them apart.
bool has_long_lanes(const NodeView& node) {
  constexpr int64_t long_lane = 32;
  const Operator& op = node.op();
  if (op.terms) {
    return !op.weight_axis && op.terms(node) >= long_lane;
  }
  const FloatKernel* kernel = float_kernels().find(node.node().op);
  return kernel != nullptr && kernel->likely_error;
}

bool can_be_tried(const Graph& graph) {
  int64_t results = 0;
  for (const std::string& name : graph.outputs) {
    results += graph.value(name).type.elements();
  }
  const auto lacks_kernel = [](const Node& node) { return find_operator(node.op).declared_only; };
  return results > few_results && !is_huge(graph) &&
         std::ranges::none_of(graph.nodes, lacks_kernel);
}

/// Whether a case is small, or of a kind whose many results can still be alike.
bool is_suspect(const CaseSpec& spec, const Draft& draft) {
  constexpr double small_cost = 1e4;
  // Above this, only the narrow types have lanes that are too long for them.
  constexpr double moderate_cost = 1e5;
  const Graph& graph = draft.graph();
  const auto decides_all = [&](const Source& source) {
    // A builder's few values, such as boxes; one or two that are repeated; codes that may all
    // saturate.
    return graph.value(source.name).type.elements() <= (source.fill ? 64 : 2) ||
           (spec.type().quantised && source.domain.low > source.domain.high / 2);
  };
  if (spec.cost <= small_cost || graph.value(graph.outputs[0]).type.dtype == DType::boolean ||
      (!draft.op().weight_axis && std::ranges::any_of(draft.sources(), decides_all))) {
    return true;
  }
  const DType dtype = spec.type().dtype;
  if (spec.cost > moderate_cost && is_float(dtype) && size_of(dtype) > 2) {
    return false;
  }
  const Graph parts = expand_composites(graph, is_made_of_parts);
  return std::ranges::any_of(parts.nodes,
                             [&](const Node& node) { return has_long_lanes({parts, node}); });
}

bool is_weak(const Target& target, const CaseSpec& spec, uint64_t seed) {
  const Case test = build_case(target, spec, seed);
  const std::vector<Envelope> envelopes = envelopes_of(test);
  std::vector<Tensor> right;
  right.reserve(envelopes.size());
  for (const Envelope& envelope : envelopes) {
    right.push_back(quantise(envelope.expected, envelope.type));
  }
  return find_weakness(target, spec, test, check_within(envelopes, right).blind_spots).has_value();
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

}  // namespace

void strengthen(const Target& target, const Selection& selection, Plan& plan) {
  if (plan.cases.empty()) {
    return;
  }
  // Trying a case costs as much as running it on the reference. So the others are tried only in a
  // row where several of the suspects were weak.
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
    } else if (replace_if_weak(target, selection.seed, spec, plan.rules)) {
      ++replaced;
    }
  }
  if (replaced >= several) {
    for (CaseSpec* spec : others) {
      replace_if_weak(target, selection.seed, *spec, plan.rules);
    }
  }
}

}  // namespace opsweep
