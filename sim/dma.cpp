#include "sim/dma.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/shape.h"
#include "sim/bus.h"
#include "sim/driver/view.h"
#include "sim/simulation.h"

namespace opsweep::sim {

const Fault short_dma_run(
    "Each dimension fits its field, but their product, the length of a run, overflows 16 bits.");
const Fault unsigned_dma_stride("The DMA walks forwards where a stride is negative.");

namespace {

StridedWalk run_addresses(const Transfer& transfer) {
  return {Shape(transfer.counts.begin(), transfer.counts.end()),
          {transfer.strides.begin(), transfer.strides.end()},
          static_cast<int64_t>(transfer.dram_address)};
}

}  // namespace

void Dma::execute(const Descriptor& descriptor) {
  auto transfer = descriptor.as<Transfer>();
  memory_.fault.corrupt(short_dma_run, transfer.run_bytes, transfer.run_bytes & 0xffffU);
  memory_.fault.inject(unsigned_dma_stride, [&] {
    std::ranges::transform(transfer.strides, transfer.strides.begin(),
                           [](int64_t stride) { return std::abs(stride); });
  });
  if (transfer.dram_address >= sram_window) {
    move_within_sram(transfer);
  } else {
    move_over_bus(transfer);
  }
}

bool Dma::move_directly(const Transfer& transfer, Initiator& far, uint64_t base) {
  const View runs{0,
                  1,
                  {transfer.counts.begin(), transfer.counts.end()},
                  {transfer.strides.begin(), transfer.strides.end()}};
  View view = runs.with_axis(runs.rank(), transfer.run_bytes);
  view.strides.back() = 1;
  const Range reach = view.range();
  const int64_t size = reach.end - reach.begin;
  std::byte* array = far.try_direct(transfer.dram_address - base + reach.begin, size);
  if (array != nullptr) {
    std::byte* block = sram.direct(transfer.sram_address, transfer.bytes()).data();
    direction_ == Direction::load ? gather(array - reach.begin, view, block)
                                  : scatter(block, view, array - reach.begin);
  }
  return array != nullptr;
}

void Dma::move_within_sram(const Transfer& transfer) {
  if (!timing_only() && !move_directly(transfer, sram, sram_window)) {
    throw Error("{}: a transfer at {:#x} leaves SRAM", name(), transfer.dram_address);
  }
  wait(duration_of(static_cast<double>(ceil_div(transfer.bytes(), memory_.sram_bytes_per_cycle))));
}

void Dma::move_over_bus(const Transfer& transfer) {
  const int64_t run_bytes = transfer.run_bytes;
  const int64_t runs = transfer.runs();
  const std::span<std::byte> block = sram.direct(transfer.sram_address, transfer.bytes());
  StridedWalk addresses = run_addresses(transfer);
  wait(duration_of(static_cast<double>(memory_.dram_latency)));
  // Where the memory allows it, a load's data moves after its bursts and a store's before them.
  const bool direct =
      timing_only() || (direction_ == Direction::store
                            ? move_directly(transfer, bus, 0)
                            : bus.try_direct(transfer.dram_address, run_bytes) != nullptr);

  // A turn on the bus is a piece of one long run, or several whole short ones.
  const int64_t runs_per_turn = burst_bytes / std::clamp(run_bytes, Bus::beat_bytes, burst_bytes);
  int64_t address = 0;
  for (int64_t first = 0; first < runs; first += runs_per_turn) {
    const int64_t last = std::min(first + runs_per_turn, runs);
    for (int64_t done = 0; done < run_bytes; done += burst_bytes) {
      const int64_t piece = std::min(burst_bytes, run_bytes - done);
      const int64_t carried = (last - first) * align_up(piece, Bus::beat_bytes);
      sc_core::sc_time delay;
      if (direct) {
        bus.occupy(carried, delay);
      }
      for (int64_t run = first; run < last && !direct; ++run) {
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
  if (direct && !timing_only() && direction_ == Direction::load &&
      !move_directly(transfer, bus, 0)) {
    throw Error("{}: a transfer at {:#x} leaves DRAM", name(), transfer.dram_address);
  }
}

}  // namespace opsweep::sim
