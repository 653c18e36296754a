#include "sim/unit.h"

#include "sim/simulation.h"

namespace opsweep::sim {

bool Unit::transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  Descriptor descriptor;
  if (!payload.is_write() || payload.get_data_length() != sizeof descriptor) {
    return false;
  }
  std::memcpy(&descriptor, payload.get_data_ptr(), sizeof descriptor);
  const Cycles start = now();
  execute(descriptor);
  ++commands_;
  busy_cycles_ += now() - start;
  return true;
}

void ComputeUnit::execute(const Descriptor& descriptor) {
  const uint32_t address = compute(descriptor, result_);
  wait(duration_of(static_cast<double>(duration(descriptor))));
  sc_core::sc_time delay;
  sram.write(address, result_, delay);
}

}  // namespace opsweep::sim
