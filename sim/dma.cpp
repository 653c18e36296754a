#include "sim/dma.h"

#include <algorithm>
#include <cstring>

#include "core/shape.h"
#include "sim/bus.h"
#include "sim/simulation.h"

namespace opsweep::sim {
namespace {

StridedWalk run_addresses(const Transfer& transfer, uint64_t base = 0) {
  return {Shape(transfer.counts.begin(), transfer.counts.end()),
          {transfer.strides.begin(), transfer.strides.end()},
          static_cast<int64_t>(transfer.dram_address - base)};
}

}  // namespace

void Dma::execute(const Descriptor& descriptor) {
  const auto transfer = descriptor.as<Transfer>();
  if (transfer.dram_address >= sram_window) {
    move_within_sram(transfer);
  } else {
    move_over_bus(transfer);
  }
}

void Dma::move_within_sram(const Transfer& transfer) {
  const int64_t cycles = ceil_div(transfer.bytes(), memory_.sram_bytes_per_cycle);
  if (!timing_only()) {
    std::byte* block = sram.direct(transfer.sram_address, transfer.bytes()).data();
    StridedWalk addresses = run_addresses(transfer, sram_window);
    for (int64_t run = transfer.runs(); run > 0; --run, block += transfer.run_bytes) {
      std::byte* far = sram.direct(addresses.next(), transfer.run_bytes).data();
      const bool loads = direction_ == Direction::load;
      std::memcpy(loads ? block : far, loads ? far : block, transfer.run_bytes);
    }
  }
  wait(duration_of(static_cast<double>(cycles)));
}

void Dma::move_over_bus(const Transfer& transfer) {
  const int64_t run_bytes = transfer.run_bytes;
  const int64_t runs = transfer.runs();
  const std::span<std::byte> block = sram.direct(transfer.sram_address, transfer.bytes());
  StridedWalk addresses = run_addresses(transfer);
  wait(duration_of(static_cast<double>(memory_.dram_latency)));

  // A turn on the bus is a piece of one long run, or several whole short ones.
  const int64_t runs_per_turn = burst_bytes / std::clamp(run_bytes, Bus::beat_bytes, burst_bytes);
  int64_t address = 0;
  for (int64_t first = 0; first < runs; first += runs_per_turn) {
    const int64_t last = std::min(first + runs_per_turn, runs);
    for (int64_t done = 0; done < run_bytes; done += burst_bytes) {
      const int64_t piece = std::min(burst_bytes, run_bytes - done);
      const int64_t carried = (last - first) * align_up(piece, Bus::beat_bytes);
      sc_core::sc_time delay;
      if (timing_only()) {
        bus.occupy(carried, delay);
      }
      for (int64_t run = first; run < last && !timing_only(); ++run) {
        address = done == 0 ? addresses.next() : address + burst_bytes;
        const std::span<std::byte> burst = block.subspan(run * run_bytes + done, piece);
        if (direction_ == Direction::load) {
          bus.read(address, burst, delay);
        } else {
          bus.write(address, burst, delay);
        }
      }
      count_dram_bytes(carried);
      wait(delay);
    }
  }
}

}  // namespace opsweep::sim
