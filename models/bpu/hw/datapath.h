#pragma once

#include <span>
#include <vector>

#include "core/shape.h"
#include "models/bpu/commands.h"
#include "models/bpu/hw/lanes.h"
#include "models/bpu/hw/requantiser.h"
#include "models/bpu/hw/units.h"
#include "models/bpu/timing.h"

namespace opsweep::bpu {

/// What the BPU's compute units share: their SRAM ports and a requantiser.
class Datapath : public sim::ComputeUnit {
 protected:
  Datapath(const sc_core::sc_module_name& name, const Config& config)
      : ComputeUnit(name), config_(config), requantiser_(config) {}

  Lanes read(Operand operand, int64_t count);

  template <class Record>
  std::span<const Record> records(uint32_t address, size_t count) {
    return {reinterpret_cast<const Record*>(sram.direct(address, count * sizeof(Record)).data()),
            count};
  }

  /// Narrows lanes to the operand's width, and returns its address.
  static uint32_t pack(const Lanes& lanes, Operand operand, std::vector<std::byte>& result);

  sim::Work work(const sim::Descriptor& descriptor) const override {
    return work_of(descriptor, config_);
  }
  /// The same with the time of a core that has just run, which may be RTL.
  sim::Work work_with_core(const sim::Descriptor& descriptor, Cycles core_cycles) const;

  const Config& config() const { return config_; }
  const Requantiser& requantiser() const { return requantiser_; }

 private:
  Config config_;
  Requantiser requantiser_;
};

}  // namespace opsweep::bpu
