#pragma once

#include "networks/inputs/sample_files.h"

namespace opsweep {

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
  /// Whether the input is one of the samples, or stands in for them.
  bool is_calibrated_on() const { return is_calibrated_on_; }
  /// Zero if the input is all that there is to calibrate on.
  size_t calibration_count() const { return calibration_count_; }
  std::vector<Tensor> calibration(size_t index) const;
  /// What stands in for data that the user did not give, and what was done to the rest.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void count_calibration_samples();
  Tensor calibration_sample(size_t input, size_t index) const;
  Tensor fitted(const Tensor& values, size_t input) const;
  Tensor picture(std::string_view bytes, size_t input) const;
  Tensor read(const std::filesystem::path& path, size_t input) const;
  void note_picture(const std::filesystem::path& path, size_t input);

  std::vector<std::string> notes_;
  std::vector<InputSource> sources_;
  std::vector<TensorType> types_;
  /// By input, the array of several samples, where there is one.
  std::map<size_t, Tensor> stacks_;
  size_t calibration_count_ = 0;
  std::vector<Tensor> input_;
  bool is_random_ = false;
  bool is_calibrated_on_ = false;
};

/// A sample in the types of a graph that was made from the one that it is for.
std::vector<Tensor> as_inputs_of(const Graph& graph, std::vector<Tensor> sample);

}  // namespace opsweep
