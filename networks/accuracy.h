#pragma once

#include "compiler/real_run.h"
#include "networks/execution.h"
#include "networks/similarity.h"

namespace opsweep {

/// What users of quantised networks take for normal.
constexpr double usual_least_cosine = 0.99;

/// How far the cosine falls between a node's inputs and its result.
struct CosineLoss {
  /// An index into the model's nodes.
  size_t node;
  double fall;
};

/// Compares a run's tensors with the float model's, and finds what a high cosine can hide.
class AccuracyAudit {
 public:
  /// Runs the float model on the input.
  AccuracyAudit(Graph source, std::span<const Tensor> input, const Executable& executable,
                const std::vector<NodePlan>& plans, KnownResults* known);

  /// Takes each result of the executable's graph, in order.
  void observe(const Node& node, const std::string& name, const Tensor& actual);
  /// `name` is the file's for the output at this position.
  Similarity judge_output(size_t position, const std::string& name, const Tensor& actual);

  /// Unset if the tensor is not in both models, or is not finite.
  std::optional<double> cosine(const std::string& tensor) const;
  /// The largest first, and only those that matter.
  std::vector<CosineLoss> losses() const;
  /// Sentences.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Damage {
    /// 1 − cosine. One that is not in the float model has that of its inputs.
    double distance = 0;
    /// The accelerated node that wrote the tensor, or that last had a hand in it.
    std::optional<size_t> culprit;
  };

  void check_operands(const NodeView& concat, const Tensor& expected, const Tensor& actual);
  void check_vector(const std::string& name, const Tensor& expected, const Tensor& actual);
  void check_channels(const std::string& name, const Tensor& expected, const Tensor& actual);

  const Executable& executable_;
  const std::vector<NodePlan>& plans_;
  std::vector<std::string> float_outputs_;
  std::map<std::string, Tensor> floats_;
  std::map<std::string, std::optional<double>> cosines_;
  std::map<std::string, Damage> damage_;
  std::vector<std::string> warnings_;
};

}  // namespace opsweep
