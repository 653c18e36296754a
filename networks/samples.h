#pragma once

#include <filesystem>

#include "compiler/model_options.h"

namespace opsweep {

/// Where a model's inputs come from. Each list has an entry for each input: "PATH" in the model's
/// order, or "NAME=PATH" in any.
struct SampleSources {
  std::vector<std::string> input_files;
  std::vector<std::string> calibration_folders;
  /// By name, in place of `input_files`.
  std::map<std::string, Tensor> input_tensors;
  uint64_t seed = 0;
  /// So many of the graph's last inputs are not the user's to give. They are random.
  size_t stand_ins = 0;
};

/// Throws InputError, which names `command`, if an input or an output is no tensor.
void require_tensors_at_ends(const Graph& graph, std::string_view command);

/// The input of a run, and the samples that calibrate it. A sample has a tensor for each input of
/// the graph, in that input's type.
class Samples {
 public:
  /// Throws InputError for a file or folder that does not suit the graph.
  Samples(const Graph& graph, const SampleSources& sources, const ModelOptions& options);

  const std::vector<Tensor>& input() const { return input_; }
  bool is_random() const { return is_random_; }
  /// Zero if the input is all that there is to calibrate on.
  size_t calibration_count() const { return files_.empty() ? 0 : files_[0].size(); }
  std::vector<Tensor> calibration(size_t index) const;
  /// What stands in for data that the user did not give.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void list_files(const std::vector<std::filesystem::path>& folders);
  Tensor fitted(const Tensor& values, size_t input) const;
  Tensor read(const std::filesystem::path& path, size_t input) const;

  std::vector<std::string> names_;
  std::vector<TensorType> types_;
  std::vector<Normalisation> normalisations_;
  /// For each input, its calibration files in order of name.
  std::vector<std::vector<std::filesystem::path>> files_;
  std::vector<Tensor> input_;
  bool is_random_ = false;
  std::vector<std::string> notes_;
};

}  // namespace opsweep
