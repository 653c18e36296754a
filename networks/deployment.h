#pragma once

#include "compiler/compilation.h"
#include "devices/hosted_model.h"

namespace opsweep {

/// A target, and the hardware model that stands for its chip, if one does. `check` and `simulate`
/// both compile through this, so they cannot disagree.
class Deployment {
 public:
  /// An unnamed device is the target's own. Throws InputError for a choice that is wrong.
  Deployment(const Target& target, DeviceChoice choice);

  const Target& target() const { return target_; }
  const std::string& device_name() const { return name_; }
  /// Throws InputError if the device is no hardware model with the target's arithmetic.
  HostedModel& hardware() const;

  CompiledModel compile(Graph graph, const ModelOptions& options, Weights weights) const;

 private:
  const Target& target_;
  std::string name_;
  std::unique_ptr<Device> device_;
  /// Why there is no hardware. Empty if there is.
  std::string lack_;
};

}  // namespace opsweep
