#pragma once

#include "conformance/cases/case.h"
#include "conformance/runs/worker_pool.h"

namespace opsweep {

/// A case as one line of text, for a worker in any process that has the same target.
Task task_of(const CaseSpec& spec);
CaseSpec case_of_task(const Target& target, const std::string& text);

}  // namespace opsweep
