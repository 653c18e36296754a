#pragma once

// What a compiler works out for a node, and hardware is loaded with.

#include "core/ops/node_view.h"
#include "reference_ops/fixed/arithmetic.h"
#include "reference_ops/fixed/set_up_log.h"

namespace opsweep {

/// Multipliers, shifts, biases and tables, by name. docs/test-benches.md lists them.
using SetUp = SetUpLog::Lists;

/// Runs a node as evaluate_node_fixed does, and returns what its kernel derived from the scales.
SetUp evaluate_with_set_up(Graph& graph, const Node& node, const Arithmetic& arithmetic);

/// The same for a node whose feature maps need have no data. Empty unless the profile defines it.
SetUp set_up_of(const NodeView& node, const Arithmetic& arithmetic);

/// An attribute as an interface in another language holds it.
struct PlainAttribute {
  std::vector<int64_t> integers;
  std::vector<float> reals;
  /// A list of texts is joined with commas.
  std::string text;
  /// One number, and not a list of them.
  bool is_scalar = false;
};

/// With their defaults, and with a window's shape and automatic pads spelled out. Those that are
/// tensors, types or graphs are left out.
std::map<std::string, PlainAttribute> plain_attributes(const NodeView& node);

}  // namespace opsweep
