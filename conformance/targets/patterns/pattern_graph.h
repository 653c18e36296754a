#pragma once

#include "conformance/targets/patterns/graph_pattern.h"
#include "core/formats/graph_text.h"

namespace opsweep {

/// A pattern with its knobs set. Its data are float32, and any input or constant that lacks values
/// is to be drawn.
struct PatternGraph {
  Graph graph;
  std::map<std::string, Domain> ranges;
};

/// The graph as it is written, without what no output needs. These throw InputError that names the
/// file, the line and the cause.
GraphText written_graph(const Target& target, const GraphPattern& pattern,
                        const PatternSettings& settings);

/// The same spelled for an opset, with the type of every value.
PatternGraph pattern_graph(const GraphPattern& pattern, GraphText written, int opset);

/// Works the types out again after a change, and drops what is no longer read. Throws InputError if
/// the graph is no longer valid.
void retype(Graph& graph);

/// The opsets at which the target sweeps the graph's operators, the likeliest first. A graph whose
/// header states one within their range has no other.
std::vector<int> opsets_to_sweep(const Target& target, const Graph& written);

}  // namespace opsweep
