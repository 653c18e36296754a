#include "models/bpu/bpu.h"
#include "models/bpu/hw/units.h"
#include "sim/memory_settings.h"

namespace opsweep::bpu {

sim::Design design(const Config& config, const Cores& cores) {
  return {sim::memory_of(config),
          [=] {
            std::vector<std::unique_ptr<sim::Unit>> units;
            units.push_back(make_conv_engine(config, cores.conv(config)));
            units.push_back(make_pool_unit(config));
            units.push_back(make_elementwise_unit(config));
            units.push_back(make_lut_unit(config, cores.lut(config)));
            units.push_back(make_layout_unit(config));
            return units;
          },
          sim::registers::Product::bpu};
}

}  // namespace opsweep::bpu
