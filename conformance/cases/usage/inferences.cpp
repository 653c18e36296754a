#include "conformance/cases/usage/inferences.h"

#include <algorithm>

#include "conformance/cases/contrast.h"
#include "conformance/cases/cutting/cut_case.h"
#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/usage/open_sizes.h"
#include "core/digest.h"

namespace opsweep {
namespace {

/// The first inference's model at the sizes of another draft.
Graph resized(const Graph& first, const Draft& draft) {
  Graph graph = draft.graph();
  for (auto& [name, value] : graph.values) {
    const Value& own = first.value(name);
    if (own.constant) {
      value = own;
    } else if (!value.data) {
      value.type.dtype = own.type.dtype;
      value.type.quantisation = own.type.quantisation;
    }
  }
  return graph;
}

/// The inputs keep their scales, which are a part of the model.
void draw_inputs(const Draft& draft, Case& test, Random& random) {
  const NodeView subject = test.subject_view();
  const bool contrasts = test.data == DataSet::contrast;
  bool has_constants = false;
  for (const Source& source : draft.sources()) {
    Value& value = test.graph.value(source.name);
    has_constants = has_constants || value.constant;
    if (value.constant) {
      continue;
    }
    Source ranged = source;
    if (contrasts) {
      ranged.domain = contrast_domain(source, subject);
    }
    value.data = source.fill ? source.fill(value.type, random)
                             : generate(test.data, ranged, value.type, subject, random);
    if (contrasts) {
      add_contrast(source, subject, *value.data, random);
    }
  }
  // Planting writes to both operands, and a constant must stay as it was loaded.
  if (is_comparison(subject) && !has_constants) {
    plant_equals(draft, test.graph, random);
  }
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    test.inputs[i] = test.graph.value(test.graph.inputs[i]).data.value();
  }
}

Case later_inference(const Target& target, const CaseSpec& spec, const Case& first, int inference,
                     Random& random) {
  Case later = first;
  if (spec.graph) {
    later.inputs = other_graph_inputs(target, spec, first, random);
    later.graph.bind_inputs(later.inputs);
    return later;
  }
  CaseSpace space(target, *spec.row);
  Params params = spec.params;
  if (spec.usage.sizing == Sizing::open) {
    params = size_steps(FreeSizes(space, params), spec.usage.knobs).at(inference % size_step_count);
  }
  const Draft draft = space.draft(params);
  if (spec.usage.sizing == Sizing::open) {
    later.graph = resized(first.graph, draft);
  }
  draw_inputs(draft, later, random);
  return later;
}

}  // namespace

std::vector<Case> inferences_of(const Target& target, const CaseSpec& spec, uint64_t seed,
                                const Case& first) {
  // A shrunk graph keeps the inputs that the whole had.
  const std::string id = is_cut(spec) ? without_cut(spec).id : spec.id;
  std::vector<Case> inferences{first};
  if (is_cut(spec) && spec.usage.inferences > 1) {
    // A shrunk graph keeps the values that its nodes had in each inference of the whole.
    const CaseSpec uncut = without_cut(spec);
    std::vector<Case> wholes = inferences_of(target, uncut, seed, build_case(target, uncut, seed));
    for (size_t i = 1; i < wholes.size(); ++i) {
      inferences.push_back(cut_from(target, spec, {std::move(wholes[i]), target.arithmetic}));
    }
    return inferences;
  }
  for (int i = 1; i < spec.usage.inferences && !spec.placement_only; ++i) {
    Random random(hash_of(fmt::format("{} inference {}", id, i), seed));
    const bool is_like_first = spec.usage.returns_to_first(i) || first.sizing == Sizing::empty;
    inferences.push_back(is_like_first ? first : later_inference(target, spec, first, i, random));
  }
  return inferences;
}

}  // namespace opsweep
