#pragma once

// run.json and summary.json.

#include "conformance/runs/summary.h"
#include "core/json.h"

namespace opsweep {

Json describe(const RunDescription& description);
Json describe(const Summary& summary);
Json describe(const VerdictCounts& counts);

/// These throw InputError, which names `file`, if the text is damaged or of a later format.
RunDescription parse_run_description(std::string_view text, const std::string& file);
Summary parse_summary(std::string_view text, const std::string& file);

}  // namespace opsweep
