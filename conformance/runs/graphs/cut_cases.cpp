#include "conformance/runs/graphs/cut_cases.h"

#include <fnmatch.h>

#include "conformance/cases/cutting/model_cases.h"
#include "conformance/runs/case_source.h"
#include "networks/cutting/model_loading.h"

namespace opsweep {

Plan plan_model(const Target& target, const Selection& selection) {
  const auto model = load_cut_model(target, selection.model.value(), selection.seed);
  Plan plan{.cases = cases_of_model(target, model, selection.ops), .model_notes = model->notes};
  // A node's name may hold brackets, so an id must match itself as text too.
  std::erase_if(plan.cases, [&](const CaseSpec& spec) {
    return !selection.filter.empty() && spec.id != selection.filter &&
           fnmatch(selection.filter.c_str(), spec.id.c_str(), 0) != 0;
  });
  return plan;
}

CaseSpec case_of_model_result(const Target& target, const Selection& selection,
                              const CaseLabel& result) {
  CaseSpec spec{.row = &graphs_row(), .id = result.id};
  spec.graph = graph_of_result(target, result);
  if (!spec.graph || spec.graph->source != model_source_name) {
    throw InputError("{} is no case of a model", result.id);
  }
  spec.graph->model = load_cut_model(target, selection.model.value(), selection.seed);
  const TracedCase& whole = spec.graph->model->traced;
  return with_cut(target, spec, whole, whole.parse(spec.graph->cut));
}

std::string id_before_shrinking(const std::string& id) { return id.substr(0, id.find(cut_mark)); }

CaseSpec shrunk_case_of(const Target& target, const CaseSpec& original, const std::string& id,
                        uint64_t seed) {
  if (!original.graph) {
    throw InputError("{} is no graph, so it has no part '{}'", original.id, id);
  }
  const std::shared_ptr<const TracedCase> whole = traced_whole(target, original, seed);
  return shrunk_to(target, original, *whole, whole->parse(id.substr(id.find(cut_mark) + 1)));
}

}  // namespace opsweep
