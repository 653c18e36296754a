#pragma once

#include "conformance/verdicts/envelope.h"

namespace opsweep {

/// What is known of how a device computes one node of a graph.
enum class Computed {
  /// In the target's arithmetic.
  natively,
  /// By the float reference's kernel, between a dequantisation and a quantisation.
  by_reference,
  /// In any correct way.
  freely,
};

/// By the nodes' names.
using Computations = std::map<std::string, Computed>;

/// The envelopes of a graph case on a device that follows the target's arithmetic. A node with one
/// right result is evaluated bit for bit. The others, and all that follows them, are bounded.
std::vector<Envelope> envelopes_as_computed(const Case& test, const Arithmetic& arithmetic,
                                            const Computations& computations);

}  // namespace opsweep
