#pragma once

#include <memory>
#include <vector>

#include "models/bpu/hw/cores.h"
#include "sim/unit.h"

namespace opsweep::bpu {

std::unique_ptr<sim::Unit> make_conv_engine(const Config& config, std::unique_ptr<ConvCore> core);
std::unique_ptr<sim::Unit> make_pool_unit(const Config& config);
std::unique_ptr<sim::Unit> make_elementwise_unit(const Config& config);
std::unique_ptr<sim::Unit> make_lut_unit(const Config& config, std::unique_ptr<LutCore> core);
std::unique_ptr<sim::Unit> make_layout_unit(const Config& config);

}  // namespace opsweep::bpu
