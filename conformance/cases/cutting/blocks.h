#pragma once

#include "conformance/cases/cutting/cut_case.h"

namespace opsweep {

/// The places of some nodes of a model, in ascending order.
using NodePlaces = std::vector<size_t>;

/// How a model's nodes are dealt into cases.
struct ModelParts {
  /// Each node alone, but for those that hand a sequence on, which stay together.
  std::vector<NodePlaces> layers;
  /// Wherever one supported node feeds another, some block has both.
  std::vector<NodePlaces> blocks;
  /// All that the list supports.
  NodePlaces whole;
};

ModelParts parts_of_model(const CutModel& model);

}  // namespace opsweep
