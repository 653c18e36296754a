#pragma once

#include "compiler/compilation.h"
#include "compiler/quantiser.h"
#include "compiler/real_run.h"
#include "networks/inputs/samples.h"

namespace opsweep {

/// The ranges of a model's tensors: as its file states them, or else as they are on samples. It
/// runs the model in real numbers when a range is first needed.
class Calibrator {
 public:
  /// It observes the calibration samples of these indices: by default all, or failing that the
  /// input.
  Calibrator(const CompiledModel& model, const Samples& samples, Calibration calibration,
             std::vector<size_t> indices = {});

  /// Whatever it computes on the input itself goes to `known`.
  void share_results(KnownResults& known) { known_ = &known; }

  RangeOf ranges();
  bool has_run() const { return has_run_; }
  /// The calibration samples in which an input is not finite.
  size_t spoiled_samples() const { return spoiled_samples_; }

 private:
  void observe(std::span<const Tensor> sample, KnownResults* known);

  Graph graph_;
  StatedRanges stated_;
  const Samples& samples_;
  Calibration calibration_;
  std::vector<size_t> indices_;
  std::map<std::string, Observer> observers_;
  KnownResults* known_ = nullptr;
  bool has_run_ = false;
  size_t spoiled_samples_ = 0;
};

}  // namespace opsweep
