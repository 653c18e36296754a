#include "conformance/cases/draft.h"

namespace opsweep {
namespace {

const Builder& own_builder(const Operator& op) { return *builders().find(op.family); }

/// A comparison followed by a Not, which is how opsets before 12 spell ≤ and ≥.
void build_negated(Draft& draft) {
  own_builder(draft.op()).build(draft);
  draft.neighbour("Not", {draft.subject_view().node().outputs[0]});
}

const bool registered = builders().add({
    {"negated", {[](const Operator& op) { return own_builder(op).knobs(op); }, build_negated}},
});

}  // namespace
}  // namespace opsweep
