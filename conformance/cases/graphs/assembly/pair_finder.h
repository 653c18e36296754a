#pragma once

#include <deque>

#include "conformance/cases/graphs/assembly/pair.h"

namespace opsweep {

/// Finds the knobs with which one row's result can go into another row.
class PairFinder {
 public:
  /// `opsets` are the target's graph_opsets.
  PairFinder(const Target& target, const CaseType& type, int opset, const std::vector<int>& opsets);

  Palette& palette() { return palette_; }

  /// The plainest pair, and if there is one, one in which the consumer keeps its best placement.
  std::optional<GraphSpec> find(const Row& producer, const Row& consumer);
  /// The pair with a few knobs of each node changed. Nothing if those changes do not fit together.
  std::optional<GraphSpec> varied(GraphSpec graph, const Row& producer, const Row& consumer,
                                  Random& random);

 private:
  /// A producer, and the knobs that it was made with.
  struct Opening {
    GraphSpec graph;
    Chain chain;
  };

  /// The ways to run a producer, the plainest first. They are tried only as they are needed.
  struct Openings {
    std::vector<GraphSpec> untried;
    size_t next = 0;
    bool has_detours = false;
    std::deque<Opening> found;
  };

  std::vector<GraphSpec> direct_ways(const Row& producer);
  const std::vector<GraphKnobs>& glue_for(const Chain& chain);
  void add_detours(Openings& openings);
  /// Null past the last.
  const Opening* opening_of(const Row& producer, size_t place);

  Palette palette_;
  GraphSpec plain_;
  std::map<const Row*, Openings> openings_;
  std::map<std::pair<DType, size_t>, std::vector<GraphKnobs>> glue_;
};

}  // namespace opsweep
