#pragma once

#include <filesystem>

#include "core/faults.h"
#include "devices/device.h"
#include "sim/activity.h"

namespace opsweep {

class LoadedGraph;

/// Runs a job again, on the data that its graph then holds.
using LoadedJob = std::function<sim::Activity()>;

/// The run that a model's cases belong to.
struct RunContext {
  uint64_t seed = 0;
  /// Empty if nothing is to be kept.
  std::filesystem::path folder;
};

/// An accelerator model beside a host CPU. The accelerator's driver alone decides what it takes.
/// The host folds or runs the rest with the reference kernels, as far as the target allows it to.
/// A graph case goes through the compiler's passes first, as a network does.
class HostedModel : public Device {
 public:
  void load(const Case& first, int inferences) override;
  void unload() override;
  Outcome run(const Case& test) override;
  /// The same, and what each of the accelerator's jobs did.
  Outcome run(const Case& test, std::vector<sim::Activity>& jobs);
  std::optional<Outcome> place(const Case& test) override;
  /// Everything, since a driver declines what it cannot read.
  std::vector<std::string> takes() const override;
  HostedModel* model() override { return this; }
  /// Called before a run's first case.
  virtual void join(const RunContext& /*run*/) {}

  /// Why the accelerator will not take the node, or nothing if it will.
  virtual std::optional<std::string> declines(const NodeView& node, const Options& options) = 0;
  /// Whether the driver lowers the operator whole. A composite that it accepts and does not lower
  /// reaches it as parts.
  virtual bool lowers(const NodeView& node) = 0;
  /// Runs accepted nodes as one job, and gives their outputs data.
  virtual sim::Activity accelerate(Graph& graph, std::span<const Node* const> nodes) = 0;
  /// The same for a job that will run many times. By default it is lowered anew for each.
  virtual LoadedJob load_job(Graph& graph, std::vector<const Node*> nodes);
  virtual sim::Ratings ratings() const = 0;

 protected:
  /// The fault is for the compiler's passes.
  explicit HostedModel(const Target& target, ActiveFault fault = {})
      : target_(target), fault_(std::move(fault)) {}

  const Target& target() const { return target_; }
  /// The user's, laid over those that the target has for this model.
  Settings settings_of(const std::string& model, const DeviceChoice& choice) const;

  /// The same as `declines`, for the node under test. A model may take less than its driver could.
  virtual std::optional<std::string> leaves(const NodeView& node, const Options& options) {
    return declines(node, options);
  }

  /// Called before the first job of each of a case's inferences.
  virtual void begin_inference(const Case& /*test*/) {}

  /// How long these units would be busy on the case, from a job that moves no data.
  Cycles busy_cycles(const Case& test, std::initializer_list<std::string> units);

 private:
  /// A case as it is loaded, and all of its outcome that is known by then.
  struct Loading {
    Outcome outcome;
    /// Null if the case is refused.
    std::shared_ptr<LoadedGraph> graph;
    /// Its programs hold no values of the inputs, so they serve for others.
    bool is_reusable = false;
  };

  Outcome place_node(const NodeView& node, const Options& options);
  /// Of a graph case, with the nodes that are known before execution folded out of `graph`.
  Outcome place_nodes(const Case& test, Graph& graph);
  Loading load_node(const Case& test);
  Loading load_graph(const Case& test);

  const Target& target_;
  ActiveFault fault_;
  /// Between `load` and `unload` of a case with several inferences.
  bool keeps_loaded_ = false;
  Loading kept_;
};

}  // namespace opsweep
