#pragma once

#include "compiler/listed_placement.h"
#include "compiler/model_options.h"
#include "compiler/symmetric_codes.h"

namespace opsweep {

/// What becomes of one node of a model's file.
struct NodePlan {
  std::string name;
  std::string op;
  /// By the list, for the node as it stands in the file.
  ListedPlacement listed;
  /// After the graph passes.
  Placement placement = Placement::folded;
  std::string reason;
  /// Of its first input and its first result: "int8", or "int8>int32". Empty if it is folded.
  std::string type;
  /// Which of the accelerator's subgraphs it is in, from 0.
  std::optional<int> subgraph;
  /// The tensor by which its accuracy is judged.
  std::string result;
};

/// Where a node of the compiled graph comes from, and where it runs.
struct NodeRole {
  /// An index into CompiledModel::nodes. A conversion on the host has none.
  std::optional<size_t> origin;
  bool accelerated = false;
  Options options;
};

struct CompiledModel {
  std::vector<NodePlan> nodes;
  std::vector<std::string> notes;
  /// Why the vendor's tool would not take the model at all. Empty if it would.
  std::string refusal;
  bool has_random_weights = false;
  int subgraphs = 0;
  /// The outputs as the file names them. Those of the graphs below may have other names.
  std::vector<std::string> outputs;
  /// Of the tensors whose codes had zero points. They need no calibration.
  StatedRanges stated_ranges;
  /// The model before any pass that changes its arithmetic: the float reference.
  Graph source;
  /// After the passes and before any change of format: what calibration observes.
  Graph rewritten;
  /// In order of execution, ready for quantise_graph.
  FormattedGraph formatted;
  /// By the names of the nodes of `formatted`.
  std::map<std::string, NodeRole> roles;
};

/// "a, b, c and 4 more"
std::string first_few(std::vector<std::string> names);

enum class Weights { dropped, kept };

/// Why an accelerator's driver will not take a node, or nothing if it will.
using Declines = std::function<std::optional<std::string>(const NodeView&, const Options&)>;

/// Runs the graph passes on a freshly read model and places each node as the list says. A node that
/// `declines` turns down goes to the CPU. With weights dropped, the work depends on shapes alone.
CompiledModel compile_model(Graph graph, const Target& target, const ModelOptions& options,
                            Weights weights, const Declines& declines = {});

}  // namespace opsweep
