#include "conformance/cases/graphs/graph_source.h"

#include <algorithm>

#include "conformance/cases/case_space.h"
#include "core/digest.h"

namespace opsweep {
namespace {

/// How many rows that compute have a plainest case of this type that the backend takes.
int native_rows(std::vector<CaseSpace>& spaces, const CaseType& type) {
  int count = 0;
  for (CaseSpace& space : spaces) {
    const std::vector<CaseType>& types = space.row().types;
    const auto own = std::ranges::find(types, type.name, &CaseType::name);
    const ProbePtr probe = own == types.end() ? nullptr
                                              : space.probe(space.initial(), CaseSpace::type_knob,
                                                            own - types.begin());
    count += probe != nullptr && probe->documented == Placement::native ? 1 : 0;
  }
  return count;
}

/// A type that a few rows take only because they name none is not the backend's.
std::vector<CaseType> commonly_native(std::vector<CaseSpace>& spaces, std::vector<CaseType> types) {
  constexpr int least_share = 4;
  std::map<std::string, int> counts;
  int most = 1;
  for (const CaseType& type : types) {
    most = std::max(most, counts[type.name] = native_rows(spaces, type));
  }
  std::erase_if(types,
                [&](const CaseType& type) { return counts[type.name] * least_share < most; });
  return types;
}

CaseType plain_type(DType dtype) { return {dtype, false, std::string(name_of(dtype))}; }

Case without_data(const Target& target, GraphDraft draft) {
  Case test{.graph = std::move(draft.graph), .options = std::move(draft.options)};
  judge_nodes(target, test);
  return test;
}

Random random_of(const GraphSpec& graph, DataSet data, uint64_t seed) {
  return Random(hash_of(graph.id(name_of(data)), seed));
}

/// Whether a node's placement may depend on its scales or on the values of its constants.
bool has_rules_on_contents(const Target& target, const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const Row* row = target.row_for({graph, node});
    return row != nullptr && !row->contents.empty();
  });
}

/// A node that runs says more of a case than one that is folded.
int severity(Placement placement) {
  return placement == Placement::folded ? 0 : standing(placement);
}

}  // namespace

Registry<GraphSource>& graph_sources() {
  static Registry<GraphSource> registry;
  return registry;
}

const GraphSource& source_of(const GraphSpec& graph) {
  const GraphSource* source = graph_sources().find(graph.source);
  if (source == nullptr) {
    throw InputError("graphs come from {}, not from '{}'", fmt::join(graph_sources().names(), ", "),
                     graph.source);
  }
  return *source;
}

std::vector<CaseType> graph_types(const Target& target) {
  std::vector<CaseSpace> spaces;
  spaces.reserve(target.rows.size());
  for (const Row& row : target.rows) {
    if (row.backend) {
      spaces.emplace_back(target, row);
    }
  }
  std::vector<CaseType> usual;
  for (const DType dtype : target.quantised_types) {
    usual.push_back({dtype, true, std::string(name_of(dtype))});
  }
  usual.push_back(plain_type(DType::float32));
  usual.push_back(plain_type(DType::float16));
  usual = commonly_native(spaces, usual);
  return usual.empty()
             ? commonly_native(spaces, {plain_type(DType::bfloat16), plain_type(DType::float64)})
             : usual;
}

CaseSpec spec_of_graph(const Target& target, const Selection& selection, GraphSpec graph,
                       DataSet data) {
  GraphDraft draft = source_of(graph).draft(target, graph, selection.seed);
  const double cost = cost_of_graph(draft.graph);
  const bool placement_only = cost > budget_of(selection.level);
  Random random = random_of(graph, data, selection.seed);
  const Case test = !placement_only && has_rules_on_contents(target, draft.graph)
                        ? finish_graph(target, std::move(draft), data, random)
                        : without_data(target, std::move(draft));
  graph.operators.clear();
  for (const Node& node : test.graph.nodes) {
    const Row* row = target.row_for({test.graph, node});
    graph.operators.push_back(row != nullptr ? row->name : public_name(node.op));
  }
  CaseSpec spec{.row = &graphs_row(),
                .data = data,
                .id = graph.id(name_of(data)),
                .documented = test.nodes.at(test.subject_view().node().name).documented,
                .cost = cost,
                .placement_only = placement_only};
  spec.graph = std::move(graph);
  return spec;
}

std::optional<CaseSpec> plan_graph(const Target& target, const Selection& selection,
                                   GraphSpec graph, DataSet data) {
  try {
    CaseSpec spec = spec_of_graph(target, selection, std::move(graph), data);
    return spec.documented == Placement::refused ? std::nullopt : std::optional(std::move(spec));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void judge_nodes(const Target& target, Case& test) {
  if (test.graph.nodes.empty()) {
    throw InputError("a graph case needs a node");
  }
  test.nodes.clear();
  int worst = -1;
  for (size_t i = 0; i < test.graph.nodes.size(); ++i) {
    const NodeView node(test.graph, test.graph.nodes[i]);
    Options options = test.options;
    if (const Row* row = options.empty() ? nullptr : target.row_for(node)) {
      std::erase_if(options, [named = row->options()](const std::string& option) {
        return std::ranges::count(named, option) == 0;
      });
    }
    const Placement documented = target.judge(node, options).documented;
    test.nodes[node.node().name] = {documented, std::move(options)};
    if (severity(documented) > worst) {
      worst = severity(documented);
      test.subject = i;
    }
  }
}

Case build_graph_case(const Target& target, const CaseSpec& spec, uint64_t seed) {
  GraphDraft draft = source_of(*spec.graph).draft(target, *spec.graph, seed);
  Random random = random_of(*spec.graph, spec.data, seed);
  Case test = spec.placement_only ? without_data(target, std::move(draft))
                                  : finish_graph(target, std::move(draft), spec.data, random);
  test.id = spec.id;
  set_expectations(test, target, spec);
  return test;
}

}  // namespace opsweep
