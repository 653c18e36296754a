#pragma once

#include <functional>
#include <map>

#include "compiler/formats.h"
#include "conformance/targets/target.h"

namespace opsweep {

/// What a list says about a node of a model, in the format that suits the node best.
struct ListedPlacement {
  Judgement judgement;
  Format format;
  /// The name of the node's row; empty if the list has none.
  std::string row;
};

/// The format that a target gives a float32 model.
Format default_format(const Target& target);

/// Judges each node of a typed graph, in order: in the target's default format, or without 16 bits
/// or in float32 where it fares better so. The nodes in `requested` have the target's options on.
std::vector<ListedPlacement> judge_nodes(const Graph& graph, const Target& target,
                                         const TensorNames& wide, const TensorNames& requested);

/// "kernel_height: kernel.h is 33, but needs kernel.h <= 31"
std::string explain(const Judgement& judgement);

}  // namespace opsweep
