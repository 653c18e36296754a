#include "sim/platform.h"

#include <optional>

#include "core/error.h"
#include "sim/bus.h"
#include "sim/dma.h"
#include "sim/memory.h"
#include "sim/sequencer.h"
#include "sim/simulation.h"

namespace opsweep::sim {
namespace {

/// The processor's side of a job: it programs the sequencer and sleeps until the interrupt.
class Host : public sc_core::sc_module {
 public:
  explicit Host(const sc_core::sc_module_name& name) : sc_module(name) {
    sc_core::sc_spawn([this] { serve(); });
  }

  Initiator control{"control"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  void submit(uint64_t list_address, uint64_t list_length) {
    list_address_ = list_address;
    list_length_ = list_length;
    elapsed_.reset();
    submitted_.notify(sc_core::SC_ZERO_TIME);
  }

  /// Empty until the interrupt has come.
  std::optional<Cycles> elapsed() const { return elapsed_; }

 private:
  void write_register(uint64_t offset, uint64_t value) {
    sc_core::sc_time delay;
    control.write(offset, std::as_bytes(std::span(&value, 1)), delay);
  }

  void serve() {
    for (;;) {
      wait(submitted_);
      // Starting on a clock edge keeps a job's cycles independent of the jobs before it.
      const Cycles start = now();
      wait(sc_core::sc_time::from_value(start * duration_of(1).value()) - sc_core::sc_time_stamp());
      write_register(registers::list_address, list_address_);
      write_register(registers::doorbell, list_length_);
      wait(interrupt.posedge_event());
      write_register(registers::interrupt, 1);
      elapsed_ = now() - start;
    }
  }

  uint64_t list_address_ = 0;
  uint64_t list_length_ = 0;
  std::optional<Cycles> elapsed_;
  sc_core::sc_event submitted_;
};

}  // namespace

struct Platform::Parts {
  Parts(const MemorySystem& memory, const UnitFactory& make_units)
      : sram("sram", memory.sram_bytes),
        bus("bus", memory.dram_bytes_per_cycle),
        load("load", Dma::Direction::load, memory.dram_latency),
        store("store", Dma::Direction::store, memory.dram_latency),
        compute(make_units()),
        sequencer("sequencer", units(), memory.dram_latency) {
    bus.memory.bind(dram.socket);
    for (Initiator* initiator : {&load.bus, &store.bus, &sequencer.bus}) {
      initiator->bind(bus.socket);
    }
    for (Unit* unit : units()) {
      unit->sram.bind(sram.socket);
    }
    host.control.bind(sequencer.socket);
    host.interrupt.bind(interrupt);
    sequencer.interrupt.bind(interrupt);
    simulation.run();
  }

  std::vector<Unit*> units() {
    std::vector<Unit*> all{&load, &store};
    for (const auto& unit : compute) {
      all.push_back(unit.get());
    }
    return all;
  }

  Simulation simulation;
  Memory dram{"dram", 0};
  Memory sram;
  Bus bus;
  Dma load;
  Dma store;
  std::vector<std::unique_ptr<Unit>> compute;
  Sequencer sequencer;
  Host host{"host"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
};

Platform::Platform(const MemorySystem& memory, const UnitFactory& make_units)
    : parts_(std::make_unique<Parts>(memory, make_units)) {}

Platform::~Platform() { parts_->simulation.stop(); }

std::span<std::byte> Platform::reset(size_t size) {
  parts_->sram.reset(parts_->sram.direct().size());
  parts_->dram.reset(size);
  return parts_->dram.direct();
}

Activity Platform::run(uint64_t list_address, size_t list_length) {
  Activity activity;
  const auto count = [&](int sign) {
    activity.dram_bytes += sign * parts_->bus.bytes_carried();
    for (const Unit* unit : parts_->units()) {
      activity.units[unit->name()].commands += sign * unit->commands();
      activity.units[unit->name()].busy_cycles += sign * unit->busy_cycles();
    }
  };
  count(-1);
  parts_->simulation.activate();
  parts_->host.submit(list_address, list_length);
  parts_->simulation.run();
  count(1);
  const std::optional<Cycles> elapsed = parts_->host.elapsed();
  if (!elapsed) {
    throw Hang("the accelerator went idle without raising its interrupt");
  }
  activity.cycles = *elapsed;
  return activity;
}

}  // namespace opsweep::sim
