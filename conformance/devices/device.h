#pragma once

#include <memory>

#include "conformance/cases/case.h"
#include "core/cycles.h"
#include "core/settings.h"

namespace opsweep {

struct Outcome {
  std::vector<Tensor> outputs;
  /// Of the node under test; unset if the device cannot tell.
  std::optional<Placement> placed;
  std::optional<Cycles> cycles;
  /// Why it refused or fell back.
  std::string message;

  static Outcome refusal(std::string why) {
    return {.placed = Placement::refused, .message = std::move(why)};
  }
};

/// Something that runs cases. It lives in a worker process, so it may crash or hang. An exception
/// from it counts as a crash, and Hang as a hang.
class Device {
 public:
  virtual ~Device() = default;

  virtual Outcome run(const Case& test) = 0;
  /// Where it would run a case that has no data. Nothing if it cannot say.
  virtual std::optional<Outcome> place(const Case& /*test*/) { return std::nullopt; }
  /// A reason to skip the case, which is not the same as refusing it.
  virtual std::optional<std::string> skips(const Case& /*test*/) { return std::nullopt; }
  /// The arithmetic profile that its native results follow bit for bit, if any.
  virtual std::string arithmetic() const { return {}; }
};

/// A device as the user named it.
struct DeviceChoice {
  /// "bpu", or a kind and its argument: "onnxruntime:CUDA". Empty for the target's own.
  std::string name;
  Settings settings;
  std::string fault;

  std::string kind() const { return name.substr(0, name.find(':')); }
  std::string argument() const { return name.substr(std::min(kind().size() + 1, name.size())); }
};

struct DeviceKind {
  /// Called in each worker. Throws InputError for a bad choice.
  std::function<std::unique_ptr<Device>(const DeviceChoice&, const Target&)> open;
  /// One of our models, which must keep to the documented limits exactly.
  bool built_in = false;
  /// What a reader of the report must know about its results.
  std::string caveat;
};

Registry<DeviceKind>& device_kinds();

/// Throws InputError for an unknown kind.
const DeviceKind& kind_of(const DeviceChoice& choice);

}  // namespace opsweep
