#pragma once

#include "devices/stack_scripts.h"
#include "vectors/owner/evidence.h"

namespace opsweep {

/// "reproduce.py"
std::string script_name(const StackScript& script);

/// A page of Markdown for someone who knows the stack, and has never heard of opsweep.
std::string owner_report(const Evidence& evidence, const Target& target,
                         const SweepOptions& options, const std::optional<StackScript>& script);

}  // namespace opsweep
