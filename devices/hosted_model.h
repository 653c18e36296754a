#pragma once

#include "devices/device.h"
#include "sim/activity.h"

namespace opsweep {

/// An accelerator model beside a host CPU. The accelerator's driver alone decides what it takes.
/// The host folds or runs the rest with the reference kernels, as far as the target allows it to.
class HostedModel : public Device {
 public:
  Outcome run(const Case& test) override;
  /// The same, and what each of the accelerator's jobs did.
  Outcome run(const Case& test, std::vector<sim::Activity>& jobs);
  std::optional<Outcome> place(const Case& test) override;
  /// Everything, since a driver declines what it cannot read.
  std::vector<std::string> takes() const override;
  HostedModel* model() override { return this; }

  /// Why the accelerator will not take the node, or nothing if it will.
  virtual std::optional<std::string> declines(const NodeView& node, const Options& options) = 0;
  /// Whether the driver lowers the operator whole. A composite that it accepts and does not lower
  /// reaches it as parts.
  virtual bool lowers(const NodeView& node) = 0;
  /// Runs accepted nodes as one job, and gives their outputs data.
  virtual sim::Activity accelerate(Graph& graph, std::span<const Node* const> nodes) = 0;
  virtual sim::Ratings ratings() const = 0;

 protected:
  explicit HostedModel(const Target& target) : target_(target) {}

  const Target& target() const { return target_; }

  /// The same as `declines`, for the node under test. A model may take less than its driver could.
  virtual std::optional<std::string> leaves(const NodeView& node, const Options& options) {
    return declines(node, options);
  }

  /// How long these units would be busy on the case, from a job that moves no data.
  Cycles busy_cycles(const Case& test, std::initializer_list<std::string> units);

 private:
  /// The case's graph as the driver sees it, and the names of the nodes that it does not get.
  std::pair<Graph, std::set<std::string>> prepared(const Case& test, bool subject_is_native);
  Outcome place_node(const NodeView& node, const Options& options);

  const Target& target_;
};

}  // namespace opsweep
