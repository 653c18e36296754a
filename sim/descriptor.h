#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace opsweep::sim {

/// A sequencer has a queue for each unit. The first two units and the last are DMA engines, and the
/// compute units lie between.
constexpr size_t max_queues = 10;
constexpr uint8_t load_queue = 0;
constexpr uint8_t store_queue = 1;
/// Loads constants ahead of their use.
constexpr uint8_t prefetch_queue = max_queues - 1;
constexpr size_t queue_depth = 64;
/// The descriptors that the sequencer fetches at a time.
constexpr size_t fetch_length = 16;
/// How many loads of constants may run ahead. A full queue would hold up the descriptors behind it.
constexpr size_t prefetch_depth = queue_depth - fetch_length;

constexpr bool is_dma_queue(uint8_t queue) {
  return queue == load_queue || queue == store_queue || queue == prefetch_queue;
}

/// The DMA engines see SRAM at this address as well, beyond any DRAM.
constexpr uint64_t sram_window = uint64_t{1} << 56U;

/// For each queue, how many of its commands have finished.
using Progress = std::array<uint32_t, max_queues>;

/// One command as it lies in DRAM.
struct Descriptor {
  uint8_t queue = 0;
  /// Tells a unit's kinds of command apart.
  uint8_t opcode = 0;
  /// The body begins with the address of a table that says where the operands lie in DRAM. Even a
  /// timing-only job must be able to read it.
  bool has_operand_table = false;
  /// The command starts once every queue has come this far.
  Progress after{};
  std::array<std::byte, 116> body{};

  template <class Command>
  static Descriptor of(const Command& command) {
    static_assert(sizeof(Command) <= sizeof(body) && std::is_trivially_copyable_v<Command>);
    Descriptor descriptor{.queue = Command::queue, .opcode = Command::opcode};
    std::memcpy(descriptor.body.data(), &command, sizeof command);
    return descriptor;
  }

  template <class Command>
  Command as() const {
    Command command;
    std::memcpy(static_cast<void*>(&command), body.data(), sizeof command);
    return command;
  }
};

static_assert(sizeof(Descriptor) == 160);

/// Moves runs of bytes between strided places in DRAM and one dense block of SRAM.
struct Transfer {
  static constexpr uint8_t queue = load_queue;
  static constexpr uint8_t opcode = 0;
  static constexpr size_t levels = 5;

  uint64_t dram_address = 0;
  uint32_t sram_address = 0;
  uint32_t run_bytes = 0;
  /// Nested loops around the run, outermost first.
  std::array<uint32_t, levels> counts{1, 1, 1, 1, 1};
  std::array<int64_t, levels> strides{};
  /// For a rolling buffer in the SRAM window: addresses from this one on lie so many bytes lower.
  uint32_t wrap_address = 0;
  uint32_t wrap_bytes = 0;

  bool is_within_sram() const { return dram_address >= sram_window; }
  int64_t runs() const {
    int64_t runs = 1;
    for (const uint32_t count : counts) {
      runs *= count;
    }
    return runs;
  }
  int64_t bytes() const { return runs() * run_bytes; }
};

}  // namespace opsweep::sim
