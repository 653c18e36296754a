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
        load("load", Dma::Direction::load, memory),
        store("store", Dma::Direction::store, memory),
        prefetch("prefetch", Dma::Direction::load, memory),
        compute(make_units()),
        sequencer("sequencer", units(), memory.dram_latency) {
    bus.memory.bind(dram.socket);
    sequencer.bus.bind(bus.socket);
    for (const auto& [queue, unit] : units()) {
      unit->sram.bind(sram.socket);
      if (Initiator* port = unit->bus_port()) {
        port->bind(bus.socket);
      }
    }
    host.control.bind(sequencer.socket);
    host.interrupt.bind(interrupt);
    sequencer.interrupt.bind(interrupt);
    simulation.run();
  }

  /// By queue.
  std::map<uint8_t, Unit*> units() {
    std::map<uint8_t, Unit*> all{
        {load_queue, &load}, {store_queue, &store}, {prefetch_queue, &prefetch}};
    for (size_t i = 0; i < compute.size(); ++i) {
      all[store_queue + 1 + i] = compute[i].get();
    }
    return all;
  }

  Simulation simulation;
  Memory dram{"dram", 0};
  Memory sram;
  Bus bus;
  Dma load;
  Dma store;
  Dma prefetch;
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

Activity Platform::run(uint64_t list_address, size_t list_length, Fidelity fidelity) {
  parts_->simulation.activate();
  const std::map<uint8_t, Unit*> units = parts_->units();
  Activity activity;
  for (const auto& [queue, unit] : units) {
    unit->begin_job(fidelity == Fidelity::timing_only);
  }
  const int64_t bytes_before = parts_->bus.bytes_carried();
  parts_->host.submit(list_address, list_length);
  parts_->simulation.run();
  activity.dram_bytes = parts_->bus.bytes_carried() - bytes_before;
  for (const auto& [queue, unit] : units) {
    UnitActivity& record = activity.units[unit->name()] = unit->end_job();
    record.queue = queue;
  }
  const std::optional<Cycles> elapsed = parts_->host.elapsed();
  if (!elapsed) {
    throw Hang("the accelerator went idle without raising its interrupt");
  }
  activity.cycles = *elapsed;
  return activity;
}

}  // namespace opsweep::sim
