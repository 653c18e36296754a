#pragma once

#include "conformance/runs/causes/group.h"

namespace opsweep::causes {

/// Joins the groups, all of one standing and symptom, that likely have one cause. First come those
/// that one condition describes, in whatever operators. Then each group that says nothing new joins
/// a larger one that it resembles.
std::vector<Group> join_groups(const Evidence& evidence, std::vector<Group> groups);

}  // namespace opsweep::causes
