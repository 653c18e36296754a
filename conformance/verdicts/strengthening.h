#pragma once

#include "conformance/cases/plan.h"

namespace opsweep {

/// In one row's plan, puts `contrast` data in place of `random` data that would leave a case weak
/// on a device that is held only to the bounds, where that helps. A filter that is a case's very id
/// keeps that case.
void strengthen(const Target& target, const Selection& selection, Plan& plan);

/// The same for graph cases, where `contrast` data have few weights that are not zero.
void strengthen_graphs(const Target& target, const Selection& selection,
                       std::vector<CaseSpec>& cases);

}  // namespace opsweep
