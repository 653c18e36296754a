#include "networks/calibrator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "networks/similarity.h"

namespace opsweep {

Calibrator::Calibrator(const CompiledModel& model, const Samples& samples, Calibration calibration,
                       std::vector<size_t> indices)
    : graph_(model.rewritten),
      stated_(model.stated_ranges),
      samples_(samples),
      calibration_(calibration),
      indices_(std::move(indices)) {
  if (indices_.empty()) {
    indices_.resize(samples.calibration_count());
    std::iota(indices_.begin(), indices_.end(), 0);
  }
}

void Calibrator::observe(std::span<const Tensor> sample, KnownResults* known) {
  const auto add = [&](const std::string& name, const Tensor& values) {
    if (values.dtype() == DType::float32) {
      observers_.try_emplace(name, calibration_).first->second.add(values);
    }
  };
  run_in_reals(graph_, sample, add, known);
}

RangeOf Calibrator::ranges() {
  return [this](const std::string& name, DType codes) {
    if (const auto stated = stated_.find(name); stated != stated_.end()) {
      return stated->second;
    }
    if (!std::exchange(has_run_, true)) {
      for (const size_t index : indices_) {
        const std::vector<Tensor> sample = samples_.calibration(index);
        spoiled_samples_ += std::ranges::all_of(sample, is_finite) ? 0 : 1;
        observe(sample, nullptr);
      }
      if (indices_.empty()) {
        observe(samples_.input(), known_);
      }
      graph_ = {};
    }
    return observers_.at(name).range(codes);
  };
}

}  // namespace opsweep
