#pragma once

#include "conformance/cases/data_set.h"
#include "conformance/cases/graphs/graph_spec.h"
#include "conformance/cases/usage/usage.h"
#include "core/formats/onnx_writer.h"

namespace opsweep {

/// The elements [first, last) of one of a case's sources. In a graph case, `source` is a place
/// among the graph's `values`.
struct Blank {
  size_t source = 0;
  int64_t first = 0;
  int64_t last = 0;
};

/// A case as the plan lists it: all that is needed to build it again.
struct CaseSpec {
  const Row* row = nullptr;
  Params params;
  DataSet data = DataSet::random;
  /// "Conv/int8/kernel_h=31/random"
  std::string id;
  /// The rule that it aims at, if any.
  std::string rule;
  Placement documented = Placement::native;
  double cost = 0;
  /// Too large for the level, so it has types and no data.
  bool placement_only = false;
  /// Made zero once the scales are chosen. Only a shrunk case has any.
  std::vector<Blank> blanks;
  /// A layer of a real network.
  bool everyday = false;
  /// Set for a case of several operators. Its row is then graphs_row(), it has no `params`, and
  /// `documented` is the worst of its nodes'.
  std::optional<GraphSpec> graph;
  Usage usage;

  const CaseType& type() const { return graph ? graph->type : row->types.at(params.at(0)); }
};

/// What the list says of one node of a graph case.
struct DocumentedNode {
  Placement documented = Placement::native;
  /// Those of the case's options that its row names.
  Options options;
};

/// What a device is given.
struct Case {
  std::string id;
  Graph graph;
  /// The node under test. In a graph case, the first of those with the worst documented placement.
  size_t subject = 0;
  Options options;
  /// Empty for a placement-only case.
  std::vector<Tensor> inputs;
  DataSet data = DataSet::random;
  /// The float type in which the list promises that this case is computed.
  std::optional<DType> precision;
  /// For a graph case, an entry for each node, by its name. Otherwise empty.
  std::map<std::string, DocumentedNode> nodes;
  Sizing sizing = Sizing::fixed;
  /// What the model leaves open. The graph has the sizes of one inference.
  OpenAxes open_axes;

  /// As a standard ONNX model.
  std::string model() const { return write_onnx(graph, open_axes); }
  bool is_graph() const { return !nodes.empty(); }
  NodeView subject_view() const { return {graph, graph.nodes.at(subject)}; }
  /// Of the model, its inputs and its options.
  std::string digest() const;
};

/// Tells a case what its spec and target say of the errors to expect.
void set_expectations(Case& test, const Target& target, const CaseSpec& spec);

/// Builds a case. Its data depends on its id and the seed alone.
Case build_case(const Target& target, const CaseSpec& spec, uint64_t seed);

}  // namespace opsweep
