#include "networks/observation.h"

#include <algorithm>

namespace opsweep {
namespace {

bool needs_calibration(const FormattedGraph& formatted) {
  return std::ranges::any_of(formatted.unsettled, [&](const std::string& name) {
    const Value& value = formatted.graph.value(name);
    return value.type.quantisation && !value.constant;
  });
}

}  // namespace

Observers observe_samples(const CompiledModel& model, const Samples& samples,
                          const Calibration& calibration) {
  Observers observers;
  if (!needs_calibration(model.formatted)) {
    return observers;
  }
  const size_t count = samples.calibration_count();
  for (size_t i = 0; i < std::max<size_t>(count, 1); ++i) {
    run_in_reals(model.rewritten, count == 0 ? samples.input() : samples.calibration(i),
                 [&](const std::string& name, const Tensor& values) {
                   if (values.dtype() == DType::float32) {
                     observers.try_emplace(name, calibration).first->second.add(values);
                   }
                 });
  }
  return observers;
}

}  // namespace opsweep
