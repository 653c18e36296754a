#pragma once

#include <string>

#include "conformance/targets/target.h"

namespace opsweep {

/// A target's rows and rules for a terminal: a line for each rule.
std::string plain_support_table(const Target& target);

/// The same as a Markdown page, with the list's source, caveats and readings.
std::string markdown_support_table(const Target& target);

}  // namespace opsweep
