#pragma once

#include <span>
#include <vector>

#include "core/shape.h"
#include "models/bpu/commands.h"
#include "models/bpu/hw/lanes.h"
#include "models/bpu/hw/requantiser.h"
#include "models/bpu/hw/units.h"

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

  /// The time to stream so many bytes through the unit's lanes.
  Cycles streaming(int64_t bytes) const {
    return config_.pipeline_cycles + ceil_div(bytes, config_.vector_bytes);
  }

  const Config& config() const { return config_; }
  const Requantiser& requantiser() const { return requantiser_; }

 private:
  Config config_;
  Requantiser requantiser_;
};

}  // namespace opsweep::bpu
