#include "sim/unit.h"

#include <utility>

#include "sim/simulation.h"

namespace opsweep::sim {

void Unit::begin_job(bool timing_only) {
  timing_only_ = timing_only;
  job_start_ = now();
  activity_ = {};
}

UnitActivity Unit::end_job() { return std::exchange(activity_, {}); }

Response Unit::transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  Descriptor descriptor;
  if (!payload.is_write()) {
    return tlm::TLM_COMMAND_ERROR_RESPONSE;
  }
  if (payload.get_data_length() != sizeof descriptor) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  std::memcpy(&descriptor, payload.get_data_ptr(), sizeof descriptor);
  activity_.spans.push_back({.start = now() - job_start_});
  execute(descriptor);
  CommandSpan& span = activity_.spans.back();
  span.end = now() - job_start_;
  ++activity_.commands;
  activity_.busy_cycles += span.end - span.start;
  return tlm::TLM_OK_RESPONSE;
}

void ComputeUnit::execute(const Descriptor& descriptor) {
  const uint32_t address = timing_only() ? 0 : compute(descriptor, result_);
  wait(duration_of(static_cast<double>(duration(descriptor))));
  if (!timing_only()) {
    sc_core::sc_time delay;
    sram.write(address, result_, delay);
  }
}

}  // namespace opsweep::sim
