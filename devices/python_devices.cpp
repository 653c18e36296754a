#include "devices/python_devices.h"

#include <cstdlib>

#include "devices/child_process.h"
#include "devices/installers.h"
#include "devices/protocol/endpoint.h"

namespace opsweep {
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

std::string python() {
  const char* chosen = std::getenv("OPSWEEP_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : default_python();
}

std::unique_ptr<Device> open_class(const std::string& name, const Settings& settings,
                                   const Target& target) {
  return outside_device(program_endpoint({python(), "-c", launcher, OPSWEEP_BUILD_PACKAGES, name}),
                        settings, target);
}

/// A class of ours, which takes the device's argument as the setting `key`.
DeviceKind adapter(const std::string& name, const std::string& key) {
  return {.open = [=](const DeviceChoice& choice, const Target& target) {
    Settings settings = choice.settings;
    if (!choice.argument().empty()) {
      settings[key] = choice.argument();
    }
    return open_class(name, settings, target);
  }};
}

std::function<void()> pip_install(const std::string& requirement) {
  return [=] { run_to_completion({python(), "-m", "pip", "install", requirement}); };
}

const bool registered = device_kinds().add({
    {"python",
     {.open = [](auto& choice,
                 auto& target) { return open_class(choice.argument(), choice.settings, target); }}},
    {"litert", adapter("opsweep._litert:LiteRt", "delegate")},
    {"onnxruntime", adapter("opsweep._onnxruntime:OnnxRuntime", "provider")},
});

const bool installable = installers().add({
    {"litert", pip_install("ai-edge-litert")},
    {"onnxruntime", pip_install("onnxruntime>=1.24")},
});

}  // namespace

void set_default_python(std::string interpreter) { default_python() = std::move(interpreter); }

}  // namespace opsweep
