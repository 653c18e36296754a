#include "sim/bus.h"

#include <algorithm>
#include <cmath>

#include "sim/simulation.h"

namespace opsweep::sim {

Bus::Bus(const sc_core::sc_module_name& name, const DramTiming& timing)
    : Target(name),
      timing_(timing),
      row_miss_(duration_of(static_cast<double>(timing.row_miss))),
      turnaround_(duration_of(static_cast<double>(timing.turnaround))),
      ticks_per_byte_(static_cast<double>(duration_of(1).value()) / timing.bytes_per_cycle) {}

Response Bus::transport(Payload& payload, sc_core::sc_time& delay) {
  const sc_core::sc_time& current = sc_core::sc_time_stamp();
  const sc_core::sc_time arrival = current + delay;
  const uint64_t address = payload.get_address();
  const int64_t carried = timing_.carried(address, payload.get_data_length());
  free_at_ = std::max(free_at_, arrival);
  time_queued_ += free_at_ - arrival;
  if (arrival == current || address / DramTiming::row_bytes != open_row_) {
    free_at_ += row_miss_;
  }
  open_row_ = (address + payload.get_data_length() - 1) / DramTiming::row_bytes;
  if (const Access direction = access_of(payload).value_or(direction_); direction != direction_) {
    direction_ = direction;
    free_at_ += turnaround_;
  }
  free_at_ += sc_core::sc_time::from_value(
      static_cast<uint64_t>(std::ceil(static_cast<double>(carried) * ticks_per_byte_)));
  delay = free_at_ - current;
  bytes_carried_ += carried;
  memory->b_transport(payload, delay);
  return payload.get_response_status();
}

}  // namespace opsweep::sim
