#pragma once

#include "sim/sockets.h"

namespace opsweep::sim {

/// The path to DRAM, which all initiators share. It carries one transfer at a time, in order of
/// arrival; each holds it for its bytes, rounded up to whole beats, over the bandwidth.
class Bus : public Target {
 public:
  static constexpr int64_t beat_bytes = 16;

  Bus(const sc_core::sc_module_name& name, double bytes_per_cycle);

  Initiator memory{"memory"};

  int64_t bytes_carried() const { return bytes_carried_; }

 private:
  Response transport(Payload& payload, sc_core::sc_time& delay) override;
  bool grant(Payload& payload, tlm::tlm_dmi& dmi) override {
    return memory->get_direct_mem_ptr(payload, dmi);
  }

  sc_core::sc_time beat_;
  sc_core::sc_time free_at_;
  int64_t bytes_carried_ = 0;
};

}  // namespace opsweep::sim
