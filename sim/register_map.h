#pragma once

#include <cstdint>

/// The 64-bit registers behind an accelerator's `control()`. docs/tlm.md describes each.
namespace opsweep::sim::registers {

constexpr uint64_t list_address = 0x00;
constexpr uint64_t doorbell = 0x08;
constexpr uint64_t interrupt = 0x10;
constexpr uint64_t identity = 0x18;
constexpr uint64_t status = 0x20;
constexpr uint64_t error = 0x28;
constexpr uint64_t reset = 0x30;

// The counters start from zero at each doorbell.
constexpr uint64_t cycles = 0x40;
constexpr uint64_t commands = 0x48;
constexpr uint64_t dram_bytes = 0x50;
constexpr uint64_t busy_cycles(uint8_t queue) { return 0x80 + uint64_t{8} * queue; }

/// The middle field of `identity`.
enum class Product : uint16_t { other = 0, bpu = 1, npu = 2 };

/// "OPSW", the product, and the version of this map.
constexpr uint64_t identity_of(Product product) {
  constexpr uint64_t maker = 0x4f505357;
  constexpr uint64_t version = 1;
  return maker << 32U | static_cast<uint64_t>(product) << 16U | version;
}

/// The bits of `status`.
constexpr uint64_t is_busy = 1;
constexpr uint64_t is_interrupting = 2;
constexpr uint64_t has_error = 4;

/// The low half of `error`. The high half is the place in the list of the descriptor at fault.
enum class ErrorCode : uint32_t {
  none = 0,
  fetch_failed = 1,
  no_such_queue = 2,
  command_failed = 3,
  doorbell_while_busy = 4,
};

constexpr uint64_t error_value(ErrorCode code, uint64_t place) {
  return place << 32U | static_cast<uint64_t>(code);
}

}  // namespace opsweep::sim::registers
