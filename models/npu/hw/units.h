#pragma once

#include <memory>
#include <vector>

#include "models/npu/hw/integer_core.h"

namespace opsweep::sim {
class Unit;
}

namespace opsweep::npu {

std::unique_ptr<sim::Unit> make_systolic_array(const Config& config,
                                               std::unique_ptr<IntegerCore> core);
std::unique_ptr<sim::Unit> make_vector_unit(const Config& config);
std::unique_ptr<sim::Unit> make_scalar_core(const Config& config);

}  // namespace opsweep::npu
