#pragma once

#include "conformance/runs/sweep_options.h"
#include "vectors/manifest.h"

namespace opsweep {

struct ExportOptions {
  Selection selection;
  std::filesystem::path out;
  /// "onnx", "tflite" or "float".
  std::string model = "onnx";
  /// Any of "npy", "bin" and "hex".
  std::vector<std::string> tensors;
  MemoryLayout layout;
  std::function<void(const Progress&)> on_progress;
  /// Cases with novelties that the selection does not ask for are left out.
  bool withholds = false;

  /// Throws InputError for a wrong choice, or for a folder that is not empty.
  void check() const;
};

/// "float" for a list of Caffe layers, as Caffe has no quantised types; otherwise "onnx".
std::string usual_model(const Target& target);

/// Writes a folder for each case, and then the manifest.
Manifest export_vectors(const Target& target, const std::vector<CaseSpec>& cases,
                        const ExportOptions& options);

}  // namespace opsweep
