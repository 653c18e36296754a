#pragma once

// The cases whose spec has a cut: those of a user's model, and shrunk graphs.

#include "conformance/cases/cutting/cut.h"
#include "conformance/cases/cutting/model_source.h"

namespace opsweep {

/// A user's model, as the target would hold it, after one inference.
struct CutModel {
  ModelSource source;
  uint64_t seed = 0;
  TracedCase traced;
  /// The nodes that were added to turn floats into codes, or back.
  std::set<std::string, std::less<>> conversions;
  ModelNotes notes;
};

/// Stands between the id of the case that was shrunk and the spelling of the cut.
constexpr char cut_mark = '|';

inline bool is_cut(const CaseSpec& spec) { return spec.graph && !spec.graph->cut.empty(); }

/// The spec of the generated graph that a cut was made from.
CaseSpec without_cut(CaseSpec spec);

/// The graph that the spec's cut refers to; if it has none, its own.
std::shared_ptr<const TracedCase> traced_whole(const Target& target, const CaseSpec& spec,
                                               uint64_t seed);

/// The spec with another cut of its whole, and that cut's cost, operators and placement. Its id
/// stays. Throws InputError if the cut gives no valid graph.
CaseSpec with_cut(const Target& target, CaseSpec spec, const TracedCase& whole, const Cut& cut);
/// The same with the id of a shrunk case.
CaseSpec shrunk_to(const Target& target, const CaseSpec& spec, const TracedCase& whole,
                   const Cut& cut);

/// Builds the case of a spec with a cut.
Case cut_from(const Target& target, const CaseSpec& spec, const TracedCase& whole);

/// The list's name for a node's operator, or ours if the list lacks it.
std::string listed_name(const Target& target, const NodeView& node);

}  // namespace opsweep
