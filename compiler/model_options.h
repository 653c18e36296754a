#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compiler/calibration.h"
#include "core/formats/onnx_reader.h"

namespace opsweep {

/// What a user asks for one node.
struct NodeOverride {
  std::string node;
  /// Where it was asked for, to begin an error's message.
  std::string source;
  std::optional<bool> accelerated;
  /// The inputs that get 16-bit codes, by position.
  std::vector<size_t> wide_inputs;
  bool all_inputs_wide = false;
  bool wide_output = false;
};

/// (x − mean) × scale, with one value of each for all channels or for each.
struct Normalisation {
  std::vector<double> means{0};
  std::vector<double> scales{1};
};

/// What a user says about a model, beyond its file.
struct ModelOptions {
  InputShapes input_shapes;
  /// Where two disagree, the later one holds.
  std::vector<NodeOverride> overrides;
  /// Every node that can take 16-bit codes gets them.
  bool all_wide = false;
  /// A node that the list has a row for is neither split into its parts nor fused into a table.
  bool keeps_listed_layers = false;
  Calibration calibration;
  /// The names of the inputs that the next two lists follow. Empty for the model's own order.
  std::vector<std::string> input_order;
  std::vector<std::filesystem::path> sample_folders;
  std::vector<Normalisation> normalisations;
  /// What was asked for and is done differently.
  std::vector<std::string> notes;
};

}  // namespace opsweep
