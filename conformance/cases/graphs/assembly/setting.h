#pragma once

#include "conformance/cases/case_space.h"
#include "conformance/cases/graphs/graph_spec.h"

namespace opsweep {

/// A row's knobs, set for a node of a graph but for its sizes.
struct Setting {
  const CaseSpace* space = nullptr;
  Params params;
  /// The knobs that were chosen on purpose, which fitting must leave alone.
  std::vector<size_t> fixed;

  const Row& row() const { return space->row(); }
  /// Nothing if the parameters give no valid case.
  std::optional<Draft> draft(const Params& with) const;

  /// Throws InputError for a knob or a value that the builder lacks.
  Setting with(const GraphKnobs& changes) const;
  /// Up to `count` listed values, which change how the node works but not what it reads.
  GraphKnobs random_changes(int count, Random& random) const;
};

/// The inputs of a draft that could be another node's result, of this type if one is given.
std::vector<std::string> open_inputs(const Draft& draft, const TensorType* type = nullptr);

/// The tensors that a node must read and write.
struct Demand {
  /// All of one element type.
  std::vector<TensorType> inputs;
  /// How many open inputs of that type come before them.
  size_t slot = 0;
  std::optional<Shape> result;
};

/// Parameters that meet the demand. Nothing if none were found.
std::optional<Params> fit_sizes(const Setting& setting, const Demand& demand);

}  // namespace opsweep
