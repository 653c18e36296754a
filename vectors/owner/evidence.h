#pragma once

#include "conformance/runs/sweep_options.h"
#include "conformance/verdicts/result.h"

namespace opsweep {

/// The tensors of one inference, in the model's order.
struct InferenceEvidence {
  std::vector<Tensor> inputs;
  /// Empty for an operator that has no reference.
  std::vector<Tensor> expected;
  /// Only where they were wrong.
  std::vector<Tensor> actual;
};

/// What a device was given for one case, and what became of it.
struct Evidence {
  Result result;
  Case test;
  std::string device_description;
  /// "onnx" or "tflite"
  std::string model_format;
  std::string model;
  /// Up to the one that failed. Empty for a case without data.
  std::vector<InferenceEvidence> inferences;
};

/// Runs the case once more, and keeps what crosses to the device and back.
Evidence gather_evidence(const Target& target, SweepOptions options, const CaseSpec& spec,
                         const Result& earlier);

}  // namespace opsweep
