#include "models/npu/hw/units.h"
#include "models/npu/npu.h"
#include "sim/memory_settings.h"
#include "sim/unit.h"

namespace opsweep::npu {

sim::Design design(const Config& config, const IntegerCoreFactory& make_core) {
  return {sim::memory_of(config),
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
