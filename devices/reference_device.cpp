#include "conformance/cases/native_evaluation.h"
#include "conformance/cases/novelties.h"
#include "devices/device.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/summation.h"

namespace opsweep {
namespace {

/// Does exactly what the target documents, with the reference kernels.
class ReferenceDevice : public Device {
 public:
  ReferenceDevice(const DeviceChoice& choice, const Target& target) : target_(target) {
    SettingsReader(choice.settings).finish("reference");
  }

  std::vector<std::string> takes() const override { return all_novelties(); }

  std::optional<Outcome> place(const Case& test) override {
    if (!test.is_graph()) {
      return Outcome{.placed = target_.judge(test.subject_view(), test.options).documented};
    }
    Outcome outcome{.placed = test.nodes.at(test.subject_view().node().name).documented};
    for (const auto& [name, node] : test.nodes) {
      outcome.node_placements[name] = node.documented;
    }
    return outcome;
  }

  Outcome run(const Case& test) override {
    Outcome outcome = place(test).value();
    if (outcome.placed == Placement::refused) {
      return outcome;
    }
    if (std::ranges::any_of(test.graph.nodes, [](const Node& node) {
          return find_operator(node.op).declared_only;
        })) {
      return Outcome::skip("no reference computes this operator");
    }
    const bool native = outcome.placed == Placement::native;
    outcome.outputs = test.is_graph() ? evaluate_as_documented(test, target_.arithmetic)
                                      : evaluate_fixed(test.graph, test.inputs,
                                                       native ? target_.arithmetic : Arithmetic());
    outcome.host_is_reference = true;
    return outcome;
  }

  std::string arithmetic() const override {
    return target_.arithmetic.profile.empty() ? ordered_arithmetic : target_.arithmetic.profile;
  }

 private:
  const Target& target_;
};

const bool registered = device_kinds().add({
    {"reference",
     {.open = [](auto& choice,
                 auto& target) { return std::make_unique<ReferenceDevice>(choice, target); },
      .caveat = "The device is the reference itself. This run checks the cases, not a device."}},
});

}  // namespace
}  // namespace opsweep
