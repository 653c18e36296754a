#include "models/npu/hw/units.h"

#include "sim/unit.h"

namespace opsweep::npu {

std::vector<std::unique_ptr<sim::Unit>> make_units(const Config& config,
                                                   const IntegerCoreFactory& make_core) {
  std::vector<std::unique_ptr<sim::Unit>> units;
  units.push_back(make_systolic_array(config, make_core(config)));
  units.push_back(make_vector_unit(config));
  units.push_back(make_scalar_core(config));
  return units;
}

}  // namespace opsweep::npu
