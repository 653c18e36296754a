#pragma once

// Graph cases come from sources, which register themselves. A source says which graphs are worth
// running and drafts each. The rest is shared: ids, documented placements, data and scales.

#include "conformance/cases/case_space.h"
#include "conformance/cases/graphs/graph_draft.h"
#include "conformance/cases/plan.h"

namespace opsweep {

struct GraphSource {
  /// Its cases at the selection's level, each made by plan_graph. The caller applies the filter.
  /// Unset for a source that is planned only on request. It runs beside other planning, in a
  /// thread.
  std::function<std::vector<CaseSpec>(const Target&, const Selection&)> plan;
  /// Throws InputError if the spec gives no valid graph. It ignores `cut`. Only `given` values may
  /// depend on the seed.
  std::function<GraphDraft(const Target&, const GraphSpec&, uint64_t seed)> draft;
};

Registry<GraphSource>& graph_sources();

/// Throws InputError for an unknown one.
const GraphSource& source_of(const GraphSpec& graph);

/// The types worth a graph on this target, the backend's usual one first.
std::vector<CaseType> graph_types(const Target& target);

/// Drafts the graph, and gives it its id, cost, operators and documented placement. Nothing if it
/// is invalid, or if the list does not support one of its nodes.
std::optional<CaseSpec> plan_graph(const Target& target, const Selection& selection,
                                   GraphSpec graph, DataSet data = DataSet::random);

/// The same for a graph that was asked for, whatever the list says of it. Throws InputError if it
/// is invalid.
CaseSpec spec_of_graph(const Target& target, const Selection& selection, GraphSpec graph,
                       DataSet data = DataSet::random);

/// Draws a draft's data, chooses its scales, and judges its nodes. The case gets no id.
Case finish_graph(const Target& target, GraphDraft draft, DataSet data, Random& random);

/// Sets a graph case's `nodes` and `subject` from its graph and its options.
void judge_nodes(const Target& target, Case& test);

/// Fresh values for the inputs of a built graph case, which suit its scales and its domains.
std::vector<Tensor> other_graph_inputs(const Target& target, const CaseSpec& spec,
                                       const Case& built, Random& random);

/// What build_case does for a spec with a graph.
Case build_graph_case(const Target& target, const CaseSpec& spec, uint64_t seed);

}  // namespace opsweep
