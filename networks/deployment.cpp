#include "networks/deployment.h"

#include "devices/hardware_kinds.h"

namespace opsweep {

Deployment::Deployment(const Target& target, DeviceChoice choice) : target_(target) {
  const bool is_chosen = !choice.name.empty();
  name_ = choice.name = is_chosen ? choice.name : target.default_device;
  const DeviceKind* kind = is_chosen ? &kind_of(choice) : device_kinds().find(choice.kind());
  if (kind != nullptr && models_hardware(*kind)) {
    device_ = open_device(choice, target);
  }
  const std::string& profile = target.arithmetic.profile;
  if (!device_ || device_->model() == nullptr) {
    lack_ = fmt::format(
        "a simulation needs a hardware model such as bpu, npu or a plugin, and target {} runs on "
        "'{}'",
        target.name, name_);
  } else if (!profile.empty() && device_->arithmetic() != profile) {
    lack_ = fmt::format("the {} model does not have the {} arithmetic of target {}", name_, profile,
                        target.name);
  }
}

HostedModel& Deployment::hardware() const {
  if (!lack_.empty()) {
    throw InputError("{}", lack_);
  }
  return *device_->model();
}

CompiledModel Deployment::compile(Graph graph, const ModelOptions& options, Weights weights) const {
  Declines declines;
  if (lack_.empty()) {
    declines = [&](const NodeView& node, const Options& on) {
      return hardware().declines(node, on);
    };
  }
  return compile_model(std::move(graph), target_, options, weights, declines);
}

}  // namespace opsweep
