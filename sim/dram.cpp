#include "sim/dram.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/shape.h"

namespace opsweep::sim {

int64_t DramTiming::carried(uint64_t address, int64_t bytes) const {
  return align_up(static_cast<int64_t>(address % burst_bytes) + bytes, burst_bytes);
}

Work DramTiming::work_of(const Transfer& transfer) const {
  const int64_t runs = transfer.runs();
  const int64_t run_bytes = transfer.run_bytes;
  // A gap between two runs leaves the row as often as it is a share of one.
  double misses = 0;
  int64_t offset_step = burst_bytes;
  int64_t reach = run_bytes;
  int64_t outer_runs = runs;
  for (size_t level = Transfer::levels; level-- > 0;) {
    const int64_t count = transfer.counts[level];
    if (count > 1) {
      outer_runs /= count;
      const int64_t gap = std::min(std::abs(transfer.strides[level] - reach), row_bytes);
      misses += static_cast<double>(outer_runs * (count - 1) * gap) / row_bytes;
      reach += (count - 1) * transfer.strides[level];
      offset_step = std::gcd(offset_step, transfer.strides[level]);
    }
  }
  const int64_t pieces = ceil_div(run_bytes, bus_turn_bytes);
  const int64_t runs_per_turn = bus_turn_bytes / std::clamp(run_bytes, burst_bytes, bus_turn_bytes);
  const auto turns = static_cast<double>(ceil_div(runs, runs_per_turn) * pieces);
  misses = turns + misses * (1 - 1 / static_cast<double>(runs_per_turn));

  int64_t at_each_offset = 0;
  for (int64_t offset = 0; offset < burst_bytes; offset += offset_step) {
    const uint64_t address = transfer.dram_address + offset;
    at_each_offset += (pieces - 1) * carried(address, bus_turn_bytes) +
                      carried(address, run_bytes - (pieces - 1) * bus_turn_bytes);
  }
  const int64_t bytes = runs * at_each_offset * offset_step / burst_bytes;
  const double cycles =
      static_cast<double>(bytes) / bytes_per_cycle + misses * static_cast<double>(row_miss);
  return {std::llround(cycles), transfer.bytes(), bytes};
}

}  // namespace opsweep::sim
