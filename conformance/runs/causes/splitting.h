#pragma once

#include "conformance/runs/causes/group.h"

namespace opsweep::causes {

/// Divides one operator's failures by standing, symptom and order of size, and then by condition:
/// the best one takes its failures, and the search goes on with the rest.
std::vector<Group> split_failures(const Vocabulary& vocabulary, const OperatorCases& cases);

}  // namespace opsweep::causes
