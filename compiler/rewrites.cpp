#include "compiler/rewrites.h"

#include "compiler/folding.h"
#include "core/links.h"

namespace opsweep {
namespace {

bool is_no_op(const NodeView& node, const Links& links) {
  const std::string& op = node.node().op;
  if (op == "Dropout") {
    const bool trains = node.has_input(2) && (!node.has_data(2) || node.data(2).integer(0) != 0);
    const std::string mask = node.has_output(1) ? node.node().outputs[1] : "";
    if (trains || !links.readers(mask).empty() || links.is_output(mask)) {
      return false;
    }
  }
  // Sizes that depend on the data may look alike and differ.
  const bool keeps_shape = op == "Reshape" && node.input(0).is_exact();
  return (op == "Identity" || op == "Dropout" || keeps_shape) && node.has_output(0) &&
         node.output() == node.input(0);
}

}  // namespace

void erase_nodes(Graph& graph, const Removals& removals,
                 const std::map<std::string, std::string>& replaced) {
  Renaming resolved = replaced;
  for (auto& [from, to] : resolved) {
    while (replaced.contains(to)) {
      to = replaced.at(to);
    }
  }
  std::erase_if(graph.nodes, [&](const Node& node) { return removals.contains(node.name); });
  for (Node& node : graph.nodes) {
    rename_reads(node, resolved);
  }
  for (std::string& name : graph.outputs) {
    name = resolved.contains(name) ? resolved.at(name) : name;
  }
}

Removals remove_constant_nodes(Graph& graph) {
  Removals removals;
  for (const Node& node : graph.nodes) {
    if (is_folded({graph, node})) {
      removals[node.name] = "";
    }
  }
  erase_nodes(graph, removals);
  return removals;
}

Removals remove_no_ops(Graph& graph) {
  const Links links(graph);
  Removals removals;
  std::map<std::string, std::string> replaced;
  for (const Node& node : graph.nodes) {
    if (is_no_op({graph, node}, links)) {
      removals[node.name] = "changes nothing";
      replaced[node.outputs[0]] = node.inputs[0];
    }
  }
  erase_nodes(graph, removals, replaced);
  return removals;
}

void align_constant_matrices(Graph& graph) {
  for (Node& node : graph.nodes) {
    const NodeView view(graph, node);
    if (node.op != "MatMul" || !view.is_constant(1) || view.rank(1) != 2 || view.rank(0) <= 2 ||
        view.input(0).sizes == Sizes::unranked) {
      continue;
    }
    Value matrix = graph.value(node.inputs[1]);
    matrix.type.shape = padded_to_rank(matrix.type.shape, view.rank(0));
    if (matrix.type.quantisation && matrix.type.quantisation->per_channel()) {
      matrix.type.quantisation->axis += static_cast<int>(view.rank(0)) - 2;
    }
    if (matrix.data) {
      matrix.data = matrix.data->viewed_as(matrix.type);
    }
    node.inputs[1] = graph.unused_name(node.inputs[1]);
    graph.values[node.inputs[1]] = std::move(matrix);
  }
}

Removals fuse_silu(Graph& graph, const std::function<bool(const Node&)>& may_fuse) {
  const Links links(graph);
  Removals removals;
  for (Node& gate : graph.nodes) {
    const Node* product = gate.op == "Sigmoid" ? links.sole_reader(gate.outputs[0]) : nullptr;
    if (product == nullptr || product->op != "Mul" ||
        product->inputs[product->inputs[0] == gate.outputs[0] ? 1 : 0] != gate.inputs[0] ||
        graph.value(gate.outputs[0]).type.quantisation || !may_fuse(gate) || !may_fuse(*product)) {
      continue;
    }
    removals[product->name] = gate.name;
    gate.op = silu_operator;
    gate.outputs = product->outputs;
  }
  erase_nodes(graph, removals);
  return removals;
}

}  // namespace opsweep
