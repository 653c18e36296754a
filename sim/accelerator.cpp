#include "sim/accelerator.h"

#include "sim/simulation.h"

namespace opsweep::sim {

Accelerator::Accelerator(const Design& design)
    : sram_("sram", design.memory.sram_bytes),
      sram_ports_(design.memory.sram_bytes_per_cycle),
      bus_("bus", design.memory.dram()),
      load_("load", Dma::Direction::load, design.memory),
      store_("store", Dma::Direction::store, design.memory),
      prefetch_("prefetch", Dma::Direction::load, design.memory),
      compute_(design.make_units()),
      sequencer_("sequencer", units(), bus_, design.memory, design.product) {
  for (const auto& [queue, unit] : units()) {
    unit->sram.bind(sram_.socket);
    unit->share(sram_ports_, bus_);
    if (Initiator* port = unit->bus_port()) {
      port->bind(bus_.socket);
    }
  }
}

std::map<uint8_t, Unit*> Accelerator::units() {
  std::map<uint8_t, Unit*> all{
      {load_queue, &load_}, {store_queue, &store_}, {prefetch_queue, &prefetch_}};
  for (size_t i = 0; i < compute_.size(); ++i) {
    all[store_queue + 1 + i] = compute_[i].get();
  }
  return all;
}

void Accelerator::begin_job(Fidelity fidelity) {
  sram_.wipe();
  bus_.forget_direction();
  job_start_ = now();
  bytes_before_ = bus_.bytes_carried();
  for (const auto& [queue, unit] : units()) {
    unit->begin_job(fidelity == Fidelity::timing_only);
  }
}

Activity Accelerator::end_job() {
  sequencer_.throw_any_error();
  Activity activity{now() - job_start_, bus_.bytes_carried() - bytes_before_};
  for (const auto& [queue, unit] : units()) {
    UnitActivity& record = activity.units[unit->basename()] = unit->end_job();
    record.queue = queue;
    for (const CommandSpan& span : record.spans) {
      activity.sram_bytes += span.sram_bytes;
    }
  }
  return activity;
}

}  // namespace opsweep::sim
