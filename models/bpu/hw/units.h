#pragma once

#include <memory>
#include <vector>

#include "models/bpu/config.h"
#include "sim/unit.h"

namespace opsweep::bpu {

std::unique_ptr<sim::Unit> make_conv_engine(const Config& config);
std::unique_ptr<sim::Unit> make_pool_unit(const Config& config);
std::unique_ptr<sim::Unit> make_elementwise_unit(const Config& config);
std::unique_ptr<sim::Unit> make_lut_unit(const Config& config);
std::unique_ptr<sim::Unit> make_layout_unit(const Config& config);

/// The compute units, in the order of their queues.
std::vector<std::unique_ptr<sim::Unit>> make_units(const Config& config);

}  // namespace opsweep::bpu
