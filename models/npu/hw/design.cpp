#include "models/npu/hw/units.h"
#include "models/npu/npu.h"
#include "sim/unit.h"

namespace opsweep::npu {

sim::Design design(const Config& config, const IntegerCoreFactory& make_core) {
  return {{config.sram_kib * 1024, config.dram_bytes_per_cycle(), config.dram_latency,
           config.sram_bytes_per_cycle, config.fault},
          [=] {
            std::vector<std::unique_ptr<sim::Unit>> units;
            units.push_back(make_systolic_array(config, make_core(config)));
            units.push_back(make_vector_unit(config));
            units.push_back(make_scalar_core(config));
            return units;
          },
          sim::registers::Product::npu};
}

}  // namespace opsweep::npu
