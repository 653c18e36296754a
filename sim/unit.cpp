#include "sim/unit.h"

#include <algorithm>
#include <utility>

#include "sim/bus.h"
#include "sim/simulation.h"
#include "sim/sram_ports.h"

namespace opsweep::sim {

void Unit::share(SramPorts& ports, const Bus& bus) {
  ports_ = &ports;
  bus_ = &bus;
}

void Unit::use_sram(int64_t bytes, const sc_core::sc_time& unhindered) {
  activity_.spans.back().sram_bytes += bytes;
  if (ports_ == nullptr) {
    wait(unhindered);
    return;
  }
  const sc_core::sc_time due = sc_core::sc_time_stamp() + unhindered;
  ports_->draw(bytes, unhindered);
  sram_wait_ += std::max(sc_core::sc_time_stamp(), due) - due;
}

void Unit::use_bus(int64_t sram_bytes, const std::function<void(sc_core::sc_time&)>& send) {
  sc_core::sc_time delay;
  if (bus_ == nullptr) {
    send(delay);
  } else {
    const int64_t carried = bus_->bytes_carried();
    const sc_core::sc_time queued = bus_->time_queued();
    send(delay);
    activity_.spans.back().dram_bytes += bus_->bytes_carried() - carried;
    bus_wait_ += bus_->time_queued() - queued;
  }
  use_sram(sram_bytes, delay);
}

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
  bus_wait_ = sram_wait_ = sc_core::SC_ZERO_TIME;
  execute(descriptor);
  CommandSpan& span = activity_.spans.back();
  span.end = now() - job_start_;
  const auto whole = [](const sc_core::sc_time& time) {
    return static_cast<Cycles>(time / duration_of(1));
  };
  span.bus_wait = std::min(whole(bus_wait_), span.end - span.start);
  span.sram_wait = std::min(whole(sram_wait_), span.end - span.start - span.bus_wait);
  ++activity_.commands;
  activity_.busy_cycles += span.end - span.start;
  return tlm::TLM_OK_RESPONSE;
}

void ComputeUnit::execute(const Descriptor& descriptor) {
  const uint32_t address = timing_only() ? 0 : compute(descriptor, result_);
  const Work needed = work(descriptor);
  use_sram(needed.sram_bytes, duration_of(static_cast<double>(needed.cycles)));
  if (!timing_only()) {
    sc_core::sc_time delay;
    sram.write(address, result_, delay);
  }
}

}  // namespace opsweep::sim
