#include "conformance/cases/novelties.h"
#include "core/ops/composite.h"
#include "devices/hardware_kinds.h"
#include "devices/plugin/described_nodes.h"
#include "devices/plugin/plugin_library.h"

namespace opsweep {
namespace {

class PluginDevice : public HostedModel {
 public:
  PluginDevice(const DeviceChoice& choice, const Target& target)
      : HostedModel(target), plugin_(choice.argument(), choice.settings) {
    novelties_named(plugin_.takes);  // throws for a word that names none
  }

  std::string description() const override { return plugin_.description; }
  std::string arithmetic() const override { return plugin_.arithmetic; }
  std::vector<std::string> takes() const override { return plugin_.takes; }

  std::optional<std::string> skips(const Case& test) override {
    for (const Node& node : test.graph.nodes) {
      if (!test.is_graph() && &node != &test.subject_view().node()) {
        continue;
      }
      const Options& options = test.is_graph() ? test.nodes.at(node.name).options : test.options;
      if (Answer answer = ask({test.graph, node}, options); answer.placement == OPSWEEP_SKIP) {
        return std::move(answer.reason);
      }
    }
    return std::nullopt;
  }

  Outcome run(const Case& test) override {
    std::vector<sim::Activity> jobs;
    Outcome outcome = HostedModel::run(test, jobs);
    // Our host's own work must not pass for the design's.
    if (jobs.empty() && standing(outcome.placed.value()) == standing(Placement::native)) {
      return Outcome::skip("the host folded or removed it all, so the plugin ran nothing");
    }
    if (outcome.cycles == 0) {
      outcome.cycles.reset();
    }
    return outcome;
  }

 private:
  using Answer = PluginLibrary::Answer;

  Answer ask_whole(const NodeView& node, const Options& options) {
    if (std::optional<std::string> obstacle = beyond_plugins(node)) {
      return {OPSWEEP_SKIP, std::move(*obstacle)};
    }
    return plugin_.place(DescribedNodes(node, options).nodes()[0]);
  }

  /// A vendor's layer that the plugin does not take whole is offered as its parts.
  Answer ask(const NodeView& node, const Options& options) {
    Answer whole = ask_whole(node, options);
    if (whole.placement == OPSWEEP_ACCEPT || !is_composite(node)) {
      return whole;
    }
    const Graph parts = parts_of(node);
    for (const Node& part : parts.nodes) {
      if (Answer own = ask({parts, part}, options); own.placement != OPSWEEP_ACCEPT) {
        return {own.placement, fmt::format("its part {}: {}", part.op, own.reason)};
      }
    }
    return {};
  }

  std::optional<std::string> declines(const NodeView& node, const Options& options) override {
    Answer answer = ask(node, options);
    return answer.placement == OPSWEEP_ACCEPT ? std::nullopt
                                              : std::optional(std::move(answer.reason));
  }

  bool lowers(const NodeView& node) override {
    const Options all(target().options.begin(), target().options.end());
    return !is_composite(node) || ask_whole(node, all).placement == OPSWEEP_ACCEPT;
  }

  sim::Activity accelerate(Graph& graph, std::span<const Node* const> nodes) override {
    const DescribedNodes described(graph, nodes, target().arithmetic);
    sim::Activity activity = plugin_.run(described.nodes(), !described.has_data());
    described.hand_back(graph);
    return activity;
  }

  sim::Ratings ratings() const override { return plugin_.ratings; }

  PluginLibrary plugin_;
};

std::unique_ptr<HostedModel> open_plugin(const DeviceChoice& choice, const Target& target) {
  if (!choice.fault.empty()) {
    throw InputError("--fault needs a built-in model, which {} is not", choice.name);
  }
  return std::make_unique<PluginDevice>(choice, target);
}

const bool registered = device_kinds().add({
    {"plugin",
     {.open = OpenModel(open_plugin),
      .caveat = "opsweep is the plugin's host, and computes what it declines with the reference "
                "kernels. A fallback here proves only that it declined."}},
});

}  // namespace
}  // namespace opsweep
