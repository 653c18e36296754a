#pragma once

#include "conformance/cases/graphs/graph_source.h"
#include "conformance/targets/patterns/pattern_graph.h"

namespace opsweep {

/// Its key in graph_sources().
constexpr std::string_view pattern_source = "pattern";

/// The pattern with a case's knobs, among them its opset and its near miss. Throws InputError if
/// they give no valid graph.
PatternGraph variant_of(const Target& target, const GraphPattern& pattern, GraphKnobs knobs);

GraphDraft draft_of_pattern(const Target& target, const CaseType& type,
                            const PatternGraph& pattern);

/// Whether drawn data keep every value defined, and no result is empty. A change may lead to the
/// root of a negative number or a division by 0, and what runtimes make of those says nothing about
/// a rewrite. Throws InputError for an index outside its axis.
bool stays_defined(const Target& target, const CaseType& type, const PatternGraph& pattern);

}  // namespace opsweep
