#pragma once

// A near miss is a pattern with one small change, after which a rewrite must not fire or must take
// care. Each kind of change is tried at each value of the graph, and so needs no word in a pattern.

#include "conformance/targets/patterns/pattern_graph.h"

namespace opsweep {

struct NearMiss {
  std::string_view name;
  /// Changes the graph at one of its values. False, and no change, where the kind does not apply.
  bool (*apply)(const Target&, PatternGraph&, const std::string& value);
  /// A compiler that checks only shapes is fooled where the axes are equally long.
  bool wants_equal_sizes = false;

  /// "second_reader:sum"
  std::string label(const std::string& value) const { return fmt::format("{}:{}", name, value); }
};

std::span<const NearMiss> near_misses();

/// The values at which the change gives a valid graph, from the inputs to the outputs.
std::vector<std::string> sites_of(const NearMiss& kind, const Target& target,
                                  const PatternGraph& pattern);

/// Makes the change that has this label. Throws InputError if it gives no valid graph.
void apply_near_miss(const std::string& label, const Target& target, PatternGraph& pattern);

}  // namespace opsweep
