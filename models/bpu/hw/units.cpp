#include "models/bpu/hw/units.h"

namespace opsweep::bpu {

std::vector<std::unique_ptr<sim::Unit>> make_units(const Config& config) {
  std::vector<std::unique_ptr<sim::Unit>> units;
  for (const auto make :
       {make_conv_engine, make_pool_unit, make_elementwise_unit, make_lut_unit, make_layout_unit}) {
    units.push_back(make(config));
  }
  return units;
}

}  // namespace opsweep::bpu
