#pragma once

// Which file holds which input's values, and what a file of each kind holds.

#include "compiler/model_options.h"
#include "core/error.h"

namespace opsweep {

/// Where a model's inputs come from. Each list has an entry for each input: "PATH" in the model's
/// order, or "NAME=PATH" in any. A .npz file, or a folder of them, serves all that have no other.
struct SampleSources {
  std::vector<std::string> input_files;
  /// Folders of samples, or files that hold several along their first axis.
  std::vector<std::string> calibration_folders;
  /// By name, in place of `input_files`. An empty name is the first input's.
  std::map<std::string, Tensor> input_tensors;
  uint64_t seed = 0;
  /// So many of the graph's last inputs are not the user's to give. They are random.
  size_t stand_ins = 0;
};

/// What the user has given for one input.
struct InputSource {
  std::string name;
  size_t position;
  InputPreparation preparation;
  std::optional<Tensor> tensor;
  /// Empty if none is given.
  std::filesystem::path file;
  /// In order of name.
  std::vector<std::filesystem::path> calibration_files;
  /// That is one file, and may hold several samples.
  bool is_stacked = false;
  /// Its archives are not also another input's.
  bool owns_archives = true;

  /// The values in a .npy or .npz file. Nothing for a file of another kind.
  std::optional<Tensor> array_in(const std::filesystem::path& path) const;
  /// Whether an input of this shape has a picture's channels on its last axis.
  bool has_channels_last(const Shape& shape) const;
};

/// Throws InputError for an input file that is not there, whether or not anything will read it.
void require_input_files(const std::vector<std::string>& inputs, const SampleSources& sources);

/// Throws InputError for a list that does not suit the inputs. What is amiss but harmless goes to
/// `notes`.
std::vector<InputSource> match_sources(const std::vector<std::string>& inputs,
                                       const SampleSources& sources, const ModelOptions& options,
                                       std::vector<std::string>& notes);

/// Adds the path to any InputError that the action throws.
template <class Action>
auto reading(const std::filesystem::path& path, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace opsweep
