#include "devices/python_devices.h"

#include <cstdlib>

#include "devices/child_process.h"
#include "devices/installers.h"
#include "devices/protocol/endpoint.h"
#include "devices/stack_scripts.h"

namespace opsweep {

std::map<std::string, std::string_view> stack_sources();

namespace {

constexpr const char* launcher = R"(
import sys
sys.path += filter(None, [sys.argv.pop(1)])
try:
    from opsweep._serve import main
except ImportError as error:
    sys.exit(f"{sys.executable} lacks the opsweep package ({error}): run `pip install .` in "
             "opsweep's folder, or name another interpreter in OPSWEEP_PYTHON")
main()
)";

std::string& default_python() {
  static std::string interpreter = OPSWEEP_BUILD_PYTHON;
  return interpreter;
}

std::unique_ptr<Device> open_class(const std::string& name, const Settings& settings,
                                   const Target& target) {
  return outside_device(
      program_endpoint({python_interpreter(), "-c", launcher, OPSWEEP_BUILD_PACKAGES, name}),
      settings, target);
}

/// A device of ours, whose stack is driven by python/opsweep/_stacks/KIND.py.
struct Adapter {
  std::string kind;
  /// "module:Class"
  std::string device_class;
  /// The setting that takes the device's argument, as "CUDA" is in "onnxruntime:CUDA".
  std::string argument_key;
  /// The arguments of each `pip install`.
  std::vector<std::vector<std::string>> installs;

  Settings settings_of(const DeviceChoice& choice) const {
    Settings settings = choice.settings;
    if (!choice.argument().empty()) {
      settings[argument_key] = choice.argument();
    }
    return settings;
  }

  void install() const {
    for (const std::vector<std::string>& arguments : installs) {
      std::vector<std::string> command{python_interpreter(), "-m", "pip", "install"};
      command.insert(command.end(), arguments.begin(), arguments.end());
      run_to_completion(command);
    }
  }

  StackScript script(const DeviceChoice& choice) const {
    StackScript script{.source = std::string(stack_sources().at(kind + ".py")),
                       .settings = settings_of(choice),
                       .installation = {"pip install numpy ml_dtypes"}};
    for (const std::vector<std::string>& arguments : installs) {
      script.installation.push_back(fmt::format("pip install '{}'", fmt::join(arguments, "' '")));
    }
    return script;
  }
};

bool add_adapters(std::initializer_list<Adapter> adapters) {
  for (const Adapter& adapter : adapters) {
    const auto open = [adapter](const DeviceChoice& choice, const Target& target) {
      return open_class(adapter.device_class, adapter.settings_of(choice), target);
    };
    device_kinds().add({{adapter.kind, {.open = open}}});
    installers().add({{adapter.kind, [adapter] { adapter.install(); }}});
    stack_scripts().add({{adapter.kind, [adapter](const DeviceChoice& choice, const Target&) {
                            return adapter.script(choice);
                          }}});
  }
  return true;
}

const bool registered = device_kinds().add({
    {"python",
     {.open = [](auto& choice,
                 auto& target) { return open_class(choice.argument(), choice.settings, target); }}},
});

const bool adapters_registered = add_adapters({
    {"iree",
     "opsweep._stack_devices:Iree",
     "driver",
     {{"iree-base-compiler>=3.14", "iree-base-runtime>=3.14", "onnx"}}},
    {"litert", "opsweep._litert:LiteRt", "delegate", {{"ai-edge-litert"}}},
    {"onnxruntime", "opsweep._onnxruntime:OnnxRuntime", "provider", {{"onnxruntime>=1.24"}}},
    // It asks for openvino-telemetry, which it runs without. Its other need is NumPy.
    {"openvino", "opsweep._stack_devices:OpenVino", "device", {{"--no-deps", "openvino>=2026.5"}}},
    // Later tools reject this converter's output. They pin old versions of NumPy and others, which
    // other stacks cannot take and the reference model does not need.
    {"tosa",
     "opsweep._tosa:Tosa",
     "level",
     {{"--no-deps", "tosa-tools==2026.2.1", "tosa-converter-for-tflite==2026.2.0"}}},
    {"tract", "opsweep._stack_devices:Tract", "runtime", {{"tract>=0.23.9"}}},
    {"tvm", "opsweep._stack_devices:Tvm", "target", {{"apache-tvm>=0.27", "onnx"}}},
    {"vela", "opsweep._vela:Vela", "accelerator", {{"ethos-u-vela==5.2.*"}}},
});

}  // namespace

void set_default_python(std::string interpreter) { default_python() = std::move(interpreter); }

std::string python_interpreter() {
  const char* chosen = std::getenv("OPSWEEP_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : default_python();
}

}  // namespace opsweep
