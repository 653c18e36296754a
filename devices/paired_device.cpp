#include "devices/paired_device.h"

#include <algorithm>

#include "conformance/cases/novelties.h"

namespace opsweep {
namespace {

class PairedDevice : public Device {
 public:
  PairedDevice(std::unique_ptr<Device> device, std::unique_ptr<Device> reference)
      : device_(std::move(device)), reference_(std::move(reference)) {}

  Outcome run(const Case& test) override {
    Outcome outcome = device_->run(test);
    if (outcome.skipped || outcome.unreadable || outcome.placed == Placement::refused) {
      return outcome;
    }
    Outcome golden = run_reference(test);
    if (golden.skipped || golden.placed == Placement::refused) {
      return Outcome::skip("the reference device gave no values: " + golden.message);
    }
    outcome.expected = std::move(golden.outputs);
    return outcome;
  }

  void load(const Case& first, int inferences) override { device_->load(first, inferences); }
  void unload() override { device_->unload(); }
  bool computes_values() const override { return device_->computes_values(); }
  std::string model_format() const override { return device_->model_format(); }
  std::optional<Outcome> place(const Case& test) override { return device_->place(test); }
  std::optional<std::string> skips(const Case& test) override { return device_->skips(test); }
  std::string arithmetic() const override { return device_->arithmetic(); }
  std::string description() const override { return device_->description(); }
  HostedModel* model() override { return device_->model(); }

  std::vector<std::string> takes() const override {
    std::vector<std::string> both;
    std::ranges::set_intersection(novelties_named(device_->takes()),
                                  novelties_named(reference_->takes()), std::back_inserter(both));
    return both;
  }

  std::optional<int> max_copies() const override {
    const std::optional<int> own = device_->max_copies();
    const std::optional<int> other = reference_->max_copies();
    return own && other ? std::min(own, other) : std::max(own, other);
  }

  void reset() override {
    device_->reset();
    reference_->reset();
  }

  void close() override {
    device_->close();
    reference_->close();
  }

 private:
  Outcome run_reference(const Case& test) {
    try {
      const std::optional<std::string> reason = reference_->skips(test);
      return reason ? Outcome::skip(*reason) : reference_->run(test);
    } catch (const LinkLost& error) {
      throw LinkLost("the reference device failed: {}", error.what());
    } catch (const std::exception& error) {
      throw Error("the reference device failed: {}", error.what());
    }
  }

  std::unique_ptr<Device> device_;
  std::unique_ptr<Device> reference_;
};

}  // namespace

std::unique_ptr<Device> pair_with_reference(std::unique_ptr<Device> device,
                                            std::unique_ptr<Device> reference) {
  return std::make_unique<PairedDevice>(std::move(device), std::move(reference));
}

}  // namespace opsweep
