#include "sim/dma.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/shape.h"
#include "sim/driver/view.h"
#include "sim/simulation.h"

namespace opsweep::sim {

const Fault short_dma_run(
    "Each dimension fits its field, but their product, the length of a run, overflows 16 bits.");
const Fault unsigned_dma_stride("The DMA walks forwards where a stride is negative.");
const Fault misplaced_wrap("A load from a rolling buffer wraps around to the buffer's second byte.",
                           {.reach = Reach::graph});

namespace {

StridedWalk run_addresses(const Transfer& transfer) {
  return {Shape(transfer.counts.begin(), transfer.counts.end()),
          {transfer.strides.begin(), transfer.strides.end()},
          static_cast<int64_t>(transfer.dram_address)};
}

/// The bytes of a transfer's runs, from the first run's address.
View bytes_of_runs(const Transfer& transfer) {
  const View runs{0,
                  1,
                  {transfer.counts.begin(), transfer.counts.end()},
                  {transfer.strides.begin(), transfer.strides.end()}};
  View view = runs.with_axis(runs.rank(), transfer.run_bytes);
  view.strides.back() = 1;
  return view;
}

}  // namespace

void Dma::execute(const Descriptor& descriptor) {
  auto transfer = descriptor.as<Transfer>();
  memory_.fault.corrupt(short_dma_run, transfer.run_bytes, transfer.run_bytes & 0xffffU);
  memory_.fault.inject(unsigned_dma_stride, [&] {
    std::ranges::transform(transfer.strides, transfer.strides.begin(),
                           [](int64_t stride) { return std::abs(stride); });
  });
  if (transfer.is_within_sram()) {
    move_within_sram(transfer);
  } else {
    move_over_bus(transfer);
  }
}

std::span<std::byte> Dma::block_of(const Transfer& transfer) {
  return sram.direct(transfer.sram_address, transfer.bytes(),
                     direction_ == Direction::load ? Access::write : Access::read);
}

std::byte* Dma::direct_runs(const Transfer& transfer, Initiator& far, uint64_t base) {
  const Range reach = bytes_of_runs(transfer).range();
  std::byte* lowest = far.try_direct(transfer.dram_address - base + reach.begin,
                                     reach.end - reach.begin, far_access());
  return lowest != nullptr ? lowest - reach.begin : nullptr;
}

bool Dma::move_directly(const Transfer& transfer, Initiator& far, uint64_t base) {
  std::byte* runs = direct_runs(transfer, far, base);
  if (runs == nullptr) {
    return false;
  }
  if (direction_ == Direction::load) {
    gather(runs, bytes_of_runs(transfer), block_of(transfer).data());
  } else {
    scatter(block_of(transfer).data(), bytes_of_runs(transfer), runs);
  }
  return true;
}

void Dma::move_around(const Transfer& transfer) {
  const View runs = bytes_of_runs(transfer);
  const Range reach = runs.range();
  const int64_t lowest = static_cast<int64_t>(transfer.dram_address - sram_window) + reach.begin;
  const int64_t before_wrap = std::clamp<int64_t>(transfer.wrap_address - lowest, 0, reach.size());
  int64_t wrapped = lowest + before_wrap - transfer.wrap_bytes;
  if (direction_ == Direction::load) {
    memory_.fault.corrupt(misplaced_wrap, wrapped, wrapped + 1);
  }
  const std::span<std::byte> head = sram.direct(lowest, before_wrap, far_access());
  const std::span<std::byte> tail = sram.direct(wrapped, reach.size() - before_wrap, far_access());
  std::vector<std::byte> joined(head.begin(), head.end());
  joined.insert(joined.end(), tail.begin(), tail.end());
  std::byte* first_run = joined.data() - reach.begin;
  if (direction_ == Direction::load) {
    gather(first_run, runs, block_of(transfer).data());
  } else {
    scatter(block_of(transfer).data(), runs, first_run);
    std::ranges::copy(std::span(joined).first(head.size()), head.begin());
    std::ranges::copy(std::span(joined).last(tail.size()), tail.begin());
  }
}

void Dma::move_within_sram(const Transfer& transfer) {
  if (!timing_only() && transfer.wrap_bytes > 0) {
    move_around(transfer);
  } else if (!timing_only() && !move_directly(transfer, sram, sram_window)) {
    throw Error("{}: a transfer at {:#x} leaves SRAM", name(), transfer.dram_address);
  }
  const int64_t read_and_written = 2 * transfer.bytes();
  const Cycles cycles = ceil_div(read_and_written, memory_.sram_bytes_per_cycle);
  use_sram(read_and_written, duration_of(static_cast<double>(cycles)));
}

void Dma::move_over_bus(const Transfer& transfer) {
  wait(duration_of(static_cast<double>(memory_.dram_latency)));
  if (timing_only()) {
    send_bursts(transfer, Fidelity::timing_only);
    return;
  }
  // Where the memory allows it, a store's data moves before its bursts and a load's after them.
  if (direction_ == Direction::store) {
    const bool moved = move_directly(transfer, bus, 0);
    send_bursts(transfer, moved ? Fidelity::timing_only : Fidelity::values);
    return;
  }
  if (direct_runs(transfer, bus, 0) != nullptr) {
    send_bursts(transfer, Fidelity::timing_only);
    // The memory may have withdrawn its grant meanwhile, and then the bursts go again.
    if (move_directly(transfer, bus, 0)) {
      return;
    }
  }
  send_bursts(transfer, Fidelity::values);
}

void Dma::send_bursts(const Transfer& transfer, Fidelity fidelity) {
  const int64_t run_bytes = transfer.run_bytes;
  const int64_t runs = transfer.runs();
  const std::span<std::byte> block = block_of(transfer);
  StridedWalk addresses = run_addresses(transfer);
  // A turn on the bus is a piece of one long run, or several whole short ones.
  const int64_t runs_per_turn =
      burst_bytes / std::clamp(run_bytes, memory_.dram_burst_bytes, burst_bytes);
  int64_t address = 0;
  for (int64_t first = 0; first < runs; first += runs_per_turn) {
    const int64_t last = std::min(first + runs_per_turn, runs);
    for (int64_t done = 0; done < run_bytes; done += burst_bytes) {
      const int64_t piece = std::min(burst_bytes, run_bytes - done);
      use_bus((last - first) * piece, [&](sc_core::sc_time& delay) {
        for (int64_t run = first; run < last; ++run) {
          address = done == 0 ? addresses.next() : address + burst_bytes;
          const std::span<std::byte> burst = block.subspan(run * run_bytes + done, piece);
          if (fidelity == Fidelity::timing_only) {
            bus.occupy(far_access(), address, burst.size(), delay);
          } else if (direction_ == Direction::load) {
            bus.read(address, burst, delay);
          } else {
            bus.write(address, burst, delay);
          }
        }
      });
    }
  }
}

}  // namespace opsweep::sim
