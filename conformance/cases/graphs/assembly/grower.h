#pragma once

#include "conformance/cases/graphs/assembly/assembler.h"
#include "conformance/cases/plan.h"

namespace opsweep {

/// What kind of node is wanted next.
struct Wish {
  enum class Role { any, product, movement };

  /// What it reads. More than one asks for a node that joins them.
  std::vector<std::string> feeds;
  Role role = Role::any;
  /// Its result has the shape of its first feed.
  bool keeps_shape = false;
  /// Anywhere that the list supports, if unset.
  std::optional<Placement> placement = Placement::native;
};

/// Grows a graph from rows and settings that it draws at random. The spec's name, type and knobs
/// decide every draw. A large graph is grown small, and then made again at its size.
class Grower {
 public:
  Grower(const Target& target, const GraphSpec& graph);

  Random& random() { return random_; }
  const Assembler& assembler() const { return assembler_; }

  std::string add_input();
  /// Returns the node's result, which other nodes can read. Nothing if no such node was found.
  std::optional<std::string> try_to_grow(const Wish& wish);
  /// The same, but throws InputError.
  std::string grow(const Wish& wish);
  /// Adds the node that gave `result` once more, with the same weights. Throws InputError if it
  /// does not fit.
  std::string grow_twin(const std::string& result, const std::string& feed);
  void expose(const std::string& name);

  GraphDraft finish();

 private:
  const Row* draw_row(const Wish& wish);
  std::optional<std::string> add(const Addition& addition);

  Palette palette_;
  Assembler assembler_;
  Random random_;
  Shape input_;
  Shape small_input_;
  /// It draws only the rows that real networks use.
  bool keeps_to_used_rows_;
  /// What was done, in order: an input, a node, or a tensor that became an output.
  std::vector<std::variant<std::monostate, Addition, std::string>> history_;
  std::map<std::string, Addition> made_by_;
};

/// The plainest spec of a grown graph. It has the selection's seed among its knobs.
GraphSpec grown_spec(std::string source, std::string name, const CaseType& type,
                     const Selection& selection);

}  // namespace opsweep
