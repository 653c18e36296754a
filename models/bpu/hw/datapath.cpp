#include "models/bpu/hw/datapath.h"

namespace opsweep::bpu {

Lanes Datapath::read(Operand operand, int64_t count) {
  Lanes lanes(count);
  widen(sram.direct(operand.address, count * operand.width).data(), operand.width, lanes);
  return lanes;
}

sim::Work Datapath::work_with_core(const sim::Descriptor& descriptor, Cycles core_cycles) const {
  sim::Work needed = work_of(descriptor, config_);
  if (!timing_only()) {
    needed.cycles = config_.pipeline_cycles + core_cycles;
  }
  return needed;
}

uint32_t Datapath::pack(const Lanes& lanes, Operand operand, std::vector<std::byte>& result) {
  result.resize(lanes.size() * operand.width);
  narrow(lanes, operand.width, result.data());
  return operand.address;
}

}  // namespace opsweep::bpu
