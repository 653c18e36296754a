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
    return Outcome{.placed = target_.judge(test.subject_view(), test.options).documented};
  }

  Outcome run(const Case& test) override {
    Outcome outcome = place(test).value();
    if (outcome.placed != Placement::refused) {
      if (test.subject_view().op().declared_only) {
        return Outcome::skip("no reference computes this operator");
      }
      const bool native = outcome.placed == Placement::native;
      outcome.outputs =
          evaluate_fixed(test.graph, test.inputs, native ? target_.arithmetic : Arithmetic());
    }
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
