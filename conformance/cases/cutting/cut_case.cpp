#include "conformance/cases/cutting/cut_case.h"

#include "conformance/cases/graphs/graph_source.h"

namespace opsweep {

CaseSpec without_cut(CaseSpec spec) {
  spec.id = spec.id.substr(0, spec.id.find(cut_mark));
  spec.graph.value().cut.clear();
  return spec;
}

std::shared_ptr<const TracedCase> traced_whole(const Target& target, const CaseSpec& spec,
                                               uint64_t seed) {
  if (const std::shared_ptr<const CutModel>& model = spec.graph.value().model) {
    return {model, &model->traced};
  }
  return std::make_shared<const TracedCase>(build_case(target, without_cut(spec), seed),
                                            target.arithmetic);
}

CaseSpec with_cut(const Target& target, CaseSpec spec, const TracedCase& whole, const Cut& cut) {
  const Case test = whole.case_of(target, cut);
  GraphSpec& graph = spec.graph.value();
  graph.cut = whole.spell(cut);
  graph.operators.clear();
  for (const Node& node : test.graph.nodes) {
    graph.operators.push_back(listed_name(target, {test.graph, node}));
  }
  spec.documented = test.nodes.at(test.subject_view().node().name).documented;
  spec.cost = cost_of_graph(test.graph);
  return spec;
}

CaseSpec shrunk_to(const Target& target, const CaseSpec& spec, const TracedCase& whole,
                   const Cut& cut) {
  CaseSpec shrunk = with_cut(target, without_cut(spec), whole, cut);
  shrunk.id += cut_mark + shrunk.graph.value().cut;
  return shrunk;
}

Case cut_from(const Target& target, const CaseSpec& spec, const TracedCase& whole) {
  Case test = whole.case_of(target, whole.parse(spec.graph.value().cut));
  test.id = spec.id;
  set_expectations(test, target, spec);
  return test;
}

std::string listed_name(const Target& target, const NodeView& node) {
  const Row* row = target.row_for(node);
  return row != nullptr ? row->name : public_name(node.node().op);
}

}  // namespace opsweep
