#pragma once

#include <deque>
#include <exception>
#include <map>

#include "sim/bus.h"
#include "sim/platform.h"
#include "sim/register_map.h"
#include "sim/registers.h"
#include "sim/unit.h"

namespace opsweep::sim {

/// On a doorbell, fetches a list of descriptors from DRAM and feeds each unit's queue. A queue
/// issues in order, each command once those it depends on have finished, so the units overlap.
/// The interrupt rises when all are done.
///
/// An error or a reset stops the list: nothing more is issued, and the commands that are running
/// finish, since a transaction cannot be withdrawn. After an error the interrupt then rises.
class Sequencer : public RegisterFile {
 public:
  static constexpr size_t descriptors_per_fetch = fetch_length;

  /// It fetches over `dram_bus`, and counts all the traffic there.
  Sequencer(const sc_core::sc_module_name& name, const std::map<uint8_t, Unit*>& units,
            Bus& dram_bus, const MemorySystem& memory,
            registers::Product product = registers::Product::other);

  sc_core::sc_out<bool> interrupt{"interrupt"};

  /// Throws what the error register stands for, if it is set.
  void throw_any_error() const;

 private:
  enum class State { idle, running, failing, resetting };

  struct Command {
    Descriptor descriptor;
    uint64_t place_in_list = 0;
  };

  struct Queue {
    Initiator unit{sc_core::sc_gen_unique_name("queue")};
    std::deque<Command> waiting;
    sc_core::sc_event filled;
  };

  struct Counters {
    Cycles start = 0;
    Cycles end = 0;
    int64_t bytes_before = 0;
    uint64_t commands = 0;
    std::array<Cycles, max_queues> busy_cycles{};
  };

  void declare_controls(registers::Product product);
  void declare_counters();
  uint64_t status() const;
  void ring(uint64_t list_length);
  void reset_all();
  void restart_counters();
  void set_interrupt(bool level);
  /// Keeps the first error.
  void record(registers::ErrorCode code, uint64_t place, const std::exception_ptr& cause);
  /// Records it, and stops the list.
  void fail(registers::ErrorCode code, uint64_t place, const std::exception_ptr& cause);

  void serve();
  void fetch_list();
  void enqueue(const Command& command);
  void issue(size_t index);
  void execute(size_t index);
  bool is_ready(const Descriptor& descriptor) const;

  Initiator bus_{"bus"};
  const Bus& dram_bus_;
  MemorySystem memory_;
  std::map<size_t, Queue> queues_;

  State state_ = State::idle;
  uint64_t list_address_ = 0;
  /// The register may be written for the next list while this one runs.
  uint64_t running_address_ = 0;
  uint64_t list_length_ = 0;
  uint64_t in_flight_ = 0;
  Progress progress_{};
  Counters counters_;
  bool interrupting_ = false;
  uint64_t error_ = 0;
  std::exception_ptr error_cause_;

  sc_core::sc_event doorbell_;
  sc_core::sc_event progressed_;
  sc_core::sc_event interrupt_changed_;
};

}  // namespace opsweep::sim
