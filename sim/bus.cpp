#include "sim/bus.h"

#include <algorithm>

#include "core/shape.h"
#include "sim/simulation.h"

namespace opsweep::sim {

Bus::Bus(const sc_core::sc_module_name& name, double bytes_per_cycle)
    : Target(name), beat_(duration_of(beat_bytes / bytes_per_cycle)) {}

Response Bus::transport(Payload& payload, sc_core::sc_time& delay) {
  const sc_core::sc_time& current = sc_core::sc_time_stamp();
  const int64_t beats = ceil_div(payload.get_data_length(), beat_bytes);
  free_at_ =
      std::max(free_at_, current + delay) + sc_core::sc_time::from_value(beat_.value() * beats);
  delay = free_at_ - current;
  bytes_carried_ += beats * beat_bytes;
  memory->b_transport(payload, delay);
  return payload.get_response_status();
}

}  // namespace opsweep::sim
