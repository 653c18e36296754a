#pragma once

#include <span>

#include "models/npu/commands.h"

namespace opsweep::npu {

/// A vector register's words, for as many lanes as are simulated at a time. A real is held as its
/// bits.
struct alignas(64) Register : std::array<int64_t, 256> {};

/// Runs an instruction that touches no memory, in the first `lanes` lanes.
void execute_in_lanes(const Instruction& instruction, std::span<const Register> registers,
                      size_t lanes, Register& result);

}  // namespace opsweep::npu
