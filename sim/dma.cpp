#include "sim/dma.h"

#include <utility>

#include "core/shape.h"
#include "sim/simulation.h"

namespace opsweep::sim {

void Dma::execute(const Descriptor& descriptor) {
  const auto transfer = descriptor.as<Transfer>();
  const Shape counts(transfer.counts.begin(), transfer.counts.end());
  const int64_t runs = element_count(counts);
  StridedWalk addresses(counts, {transfer.strides.begin(), transfer.strides.end()},
                        static_cast<int64_t>(transfer.dram_address));
  std::span<std::byte> block = sram.direct(transfer.sram_address, runs * transfer.run_bytes);
  wait(duration_of(static_cast<double>(latency_)));

  // Short bursts run ahead of the kernel's time, but only so far that other initiators get a turn.
  const sc_core::sc_time quantum = duration_of(256);
  sc_core::sc_time ahead;
  for (int64_t run = 0; run < runs; ++run) {
    const uint64_t address = addresses.next();
    for (size_t done = 0; done < transfer.run_bytes; done += burst_bytes) {
      const auto burst = block.subspan(done, std::min(burst_bytes, transfer.run_bytes - done));
      if (direction_ == Direction::load) {
        bus.read(address + done, burst, ahead);
      } else {
        bus.write(address + done, burst, ahead);
      }
      if (ahead >= quantum) {
        wait(std::exchange(ahead, sc_core::SC_ZERO_TIME));
      }
    }
    block = block.subspan(transfer.run_bytes);
  }
  wait(ahead);
}

}  // namespace opsweep::sim
