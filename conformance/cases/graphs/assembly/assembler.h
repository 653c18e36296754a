#pragma once

#include "conformance/cases/graphs/assembly/palette.h"
#include "conformance/cases/graphs/graph_draft.h"

namespace opsweep {

/// A node to add to a graph, whatever the graph's sizes are.
struct Addition {
  Setting setting;
  /// The tensors that it reads, from its open input `slot` on. Its other operands are new.
  std::vector<std::string> feeds;
  size_t slot = 0;
  /// If set, a tensor whose shape its result must have.
  std::string result_like;
  /// If set, another node's weights, which it shares.
  std::string weights;
  /// If set, the list must place it there, now and when later nodes read it.
  std::optional<Placement> placement;
  /// If set, it replaces the domain of each new operand that would take any values.
  std::optional<Domain> domain;
};

/// Joins the cases of builders into one graph. Copy it to try a node out.
class Assembler {
 public:
  /// With `trial`, it runs each node on values of its own, and declines one that would be given
  /// values outside its domain, whose results would tell nothing, or that the list misplaces.
  enum class Values { trial, none };

  Assembler(Palette& palette, Values values);

  /// It takes its domain from its first reader.
  std::string add_input(TensorType type);
  /// Returns the first result. Nothing, and no change, if the node does not fit.
  std::optional<std::string> add(const Addition& addition);
  /// Makes a tensor an output even if it is read.
  void expose(const std::string& name);

  const Graph& graph() const { return draft_.graph; }
  const TensorType& type_of(const std::string& name) const { return graph().value(name).type; }
  Placement placement_of(const std::string& result) const;
  /// Whether a node could go on from the tensor.
  bool is_readable(const std::string& name) const;

  GraphDraft finish() const;

 private:
  void link(const Draft& piece, const std::string& own, const std::string& feed,
            std::map<std::string, std::string>& names);
  std::string splice(const Draft& piece, const Addition& addition);
  void list_outputs();
  void check_placements() const;
  void try_values(size_t first_node);

  Palette* palette_;
  Values values_;
  GraphDraft draft_;
  std::vector<std::string> exposed_;
  /// By the nodes' places.
  std::map<size_t, Placement> wanted_;
};

}  // namespace opsweep
