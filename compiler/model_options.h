#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compiler/calibration.h"
#include "core/formats/onnx_reader.h"

namespace opsweep {

/// What a user asks for some nodes.
struct NodeOverride {
  enum class Selects {
    name,
    op,       // there need be no such node
    pattern,  // a name, or failing that an operator, or failing that a glob over the names
  };

  /// Which of them, as `selects` says.
  std::string node;
  /// Where it was asked for, to begin an error's message.
  std::string source;
  std::optional<bool> accelerated;
  /// The codes of every input, of single ones by position, and of the outputs.
  std::optional<DType> inputs;
  std::map<size_t, DType> input_at;
  std::optional<DType> outputs;
  Selects selects = Selects::name;
};

/// How the samples of one input become its values.
struct InputPreparation {
  /// (x − mean) × scale, with one value of each for all channels or for each.
  std::vector<double> means{0};
  std::vector<double> scales{1};
  /// Unset if the shape is to tell.
  std::optional<bool> channels_last;
  /// A picture's blue comes first.
  bool is_bgr = false;
  /// Of a file without a header. Unset if its size is to tell.
  std::optional<DType> raw_type;
  /// From a configuration that does not name the input.
  std::optional<Shape> shape;

  bool normalises() const { return means != std::vector{0.0} || scales != std::vector{1.0}; }
};

/// What a user says about a model, beyond its file.
struct ModelOptions {
  InputShapes input_shapes;
  /// Where two disagree, the later one holds.
  std::vector<NodeOverride> overrides;
  /// Every node that can take 16-bit codes gets them.
  bool all_wide = false;
  /// The codes in which the accelerator gives the model's outputs, if the user chooses them.
  std::optional<DType> output_codes;
  /// If there are any, their results are the model's outputs.
  std::vector<std::string> output_nodes;
  /// A node that the list has a row for is neither split into its parts nor fused into a table.
  bool keeps_listed_layers = false;
  Calibration calibration;
  /// The names of the inputs that the next two lists follow. Empty for the model's own order.
  std::vector<std::string> input_order;
  std::vector<std::filesystem::path> sample_folders;
  std::vector<InputPreparation> preparations;
  /// The chip that a configuration is for, if it says, and where.
  std::string march;
  std::string march_source;
  /// What was asked for and is done differently.
  std::vector<std::string> notes;
};

}  // namespace opsweep
