#pragma once

#include <deque>
#include <map>

#include "sim/platform.h"
#include "sim/registers.h"
#include "sim/unit.h"

namespace opsweep::sim {

/// On a doorbell, fetches a list of descriptors from DRAM and feeds each unit's queue. A queue
/// issues in order, each command once those it depends on have finished, so the units overlap.
/// The interrupt rises when all are done.
class Sequencer : public RegisterFile {
 public:
  static constexpr size_t descriptors_per_fetch = 16;

  Sequencer(const sc_core::sc_module_name& name, const std::map<uint8_t, Unit*>& units,
            const MemorySystem& memory);

  Initiator bus{"bus"};
  sc_core::sc_out<bool> interrupt{"interrupt"};

 private:
  struct Queue {
    Initiator unit{sc_core::sc_gen_unique_name("queue")};
    std::deque<Descriptor> waiting;
    sc_core::sc_event filled;
  };

  void serve();
  void enqueue(const Descriptor& descriptor);
  void issue(size_t index);
  bool is_ready(const Descriptor& descriptor) const;

  MemorySystem memory_;
  std::map<size_t, Queue> queues_;
  uint64_t list_address_ = 0;
  uint64_t list_length_ = 0;
  uint64_t unfinished_ = 0;
  Progress progress_{};
  sc_core::sc_event doorbell_;
  sc_core::sc_event progressed_;
  sc_core::sc_event acknowledged_;
};

}  // namespace opsweep::sim
