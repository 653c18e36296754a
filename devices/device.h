#pragma once

#include <memory>

#include "conformance/cases/case.h"
#include "core/cycles.h"
#include "core/settings.h"
#include "devices/link.h"

namespace opsweep {

struct Outcome {
  std::vector<Tensor> outputs;
  /// Of the node under test, or the worst of a graph's nodes; unset if the device cannot tell.
  std::optional<Placement> placed;
  std::optional<Cycles> cycles;
  /// Why it refused or fell back.
  std::string message;
  /// The case is skipped, which is not a refusal, for the reason in `message`.
  bool skipped = false;
  /// The device left outputs that cannot be read, which fails the case. `message` says why.
  bool unreadable = false;
  /// What the `--reference` device computed, to be expected in place of the references' results.
  std::optional<std::vector<Tensor>> expected;
  /// The names of the inputs whose buffers the inference changed.
  std::vector<std::string> written_inputs;
  /// Its host runs the reference kernels, so what falls back has one right result too.
  bool host_is_reference = false;
  /// Of a graph's nodes, by name. One that the device cannot trace through its compiler is left
  /// out.
  std::map<std::string, Placement> node_placements;

  static Outcome skip(std::string why) { return {.message = std::move(why), .skipped = true}; }
  static Outcome refusal(std::string why) {
    return {.placed = Placement::refused, .message = std::move(why)};
  }
};

class HostedModel;

/// Something that runs cases. It lives in a worker process, so it may crash or hang. An exception
/// from it counts as a crash, and Hang as a hang.
class Device {
 public:
  virtual ~Device() = default;

  /// One inference. It must also work without `load`.
  virtual Outcome run(const Case& test) = 0;
  /// Until `unload`, each `run` is an inference of this case's model, which the device may keep
  /// loaded: the same id and constants, with other inputs and perhaps other sizes. The first is of
  /// this very case, and a refusal or a skip ends them early.
  virtual void load(const Case& /*first*/, int /*inferences*/) {}
  virtual void unload() {}
  /// False for a compiler alone, whose outcomes have no outputs.
  virtual bool computes_values() const { return true; }
  /// In which it is given models: "onnx" or "tflite".
  virtual std::string model_format() const { return "onnx"; }
  /// Where it would run a case that has no data. Nothing if it cannot say.
  virtual std::optional<Outcome> place(const Case& /*test*/) { return std::nullopt; }
  /// A reason to skip the case, which is not the same as refusing it.
  virtual std::optional<std::string> skips(const Case& /*test*/) { return std::nullopt; }
  /// The arithmetic profile that its native results follow bit for bit, if any.
  virtual std::string arithmetic() const { return {}; }
  /// The novelties that it may be sent: see conformance/cases/novelties.h.
  virtual std::vector<std::string> takes() const { return {}; }
  /// How many may be open at once, if there is a limit: a board is one.
  virtual std::optional<int> max_copies() const { return std::nullopt; }
  /// What it says that it is, for the report: "ONNX Runtime 1.26, CPUExecutionProvider".
  virtual std::string description() const { return {}; }
  /// Called before the first case, on a device that replaces one that crashed or hung.
  virtual void reset() {}
  /// Called after the last case. An exception from it is reported with the run.
  virtual void close() {}
  /// Null unless it is a model of hardware, which can run whole networks and trace its units.
  virtual HostedModel* model() { return nullptr; }
};

struct DeviceKind;

/// A device as the user named it.
struct DeviceChoice {
  /// "bpu", or a kind and its argument: "onnxruntime:CUDA". Empty for the target's own.
  std::string name;
  Settings settings;
  std::string fault;
  /// The name of another device that supplies the expected values, if any.
  std::string reference;
  /// Set for a device that no name can find, such as a Python class. `name` then only labels it.
  std::shared_ptr<const DeviceKind> unlisted;
  Reconnection reconnection;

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
  /// Given a path as its setting `vcd`, it writes the waveform of all its signals there.
  bool writes_waveform = false;
  /// It may be on another machine, so a run waits for it to come back without being told to.
  bool behind_link = false;
};

Registry<DeviceKind>& device_kinds();

/// Throws InputError for an unknown kind.
const DeviceKind& kind_of(const DeviceChoice& choice);

/// Opens the device, paired with its reference if it has one.
std::unique_ptr<Device> open_device(const DeviceChoice& choice, const Target& target);

}  // namespace opsweep
