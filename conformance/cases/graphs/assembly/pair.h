#pragma once

// A pair is a producer and a consumer, named "Conv+Relu" by their rows' keys. Its knobs are:
//
// - input, opset: as in graph_knobs.h
// - values: `positive` or `small`, the producer's data, if the consumer's domain needs it
// - first.K, second.K: the knob K of the producer's or the consumer's builder
// - slot: which of the consumer's inputs reads the result
// - via, via.K: a row that moves the result into a rank that the consumer takes

#include "conformance/cases/graphs/assembly/assembler.h"

namespace opsweep {

/// The words of the knob `values`, and the domain of each.
const std::map<std::string, Domain>& value_ranges();

/// Adds `changes` to the knobs, each after "first.", "second." or "via.".
void set_role_knobs(GraphKnobs& knobs, const std::string& role, const GraphKnobs& changes);

/// A pair while it is assembled.
struct Chain {
  Assembler assembler;
  std::string result;

  /// The producer, and the row `via` if there is one. Nothing if they do not fit.
  static std::optional<Chain> open(Palette& palette, const Row& producer, const GraphSpec& graph,
                                   Assembler::Values values);
  /// With one more node, whose knobs are those of `role`.
  std::optional<Chain> then(Palette& palette, const Row& row, const GraphSpec& graph,
                            const std::string& role) const;
};

/// Throws InputError if the spec gives no pair.
GraphDraft draft_pair(const Target& target, const GraphSpec& graph);

}  // namespace opsweep
