#include <cstdlib>

#include <sys/file.h>

#include "core/digest.h"
#include "core/files.h"
#include "devices/child_process.h"
#include "devices/installers.h"
#include "devices/protocol/endpoint.h"
#include "devices/stack_scripts.h"

namespace opsweep {

std::map<std::string, std::string_view> onnxjs_files();
std::map<std::string, std::string_view> protocol_files();

namespace {

namespace fs = std::filesystem;

/// Named after the lock file, so that versions of opsweep with other packages do not collide.
fs::path packages_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_cache = cache != nullptr && *cache != '\0';
  if (!has_cache && home == nullptr) {
    throw InputError("ONNX.js is kept in the user's cache: set HOME or XDG_CACHE_HOME");
  }
  return fs::absolute(has_cache ? fs::path(cache) : fs::path(home) / ".cache") / "opsweep" /
         ("onnxjs-" + to_digest(hash_of(onnxjs_files().at("package-lock.json"))));
}

void install() {
  const fs::path folder = packages_folder();
  fs::create_directories(folder);
  // Another job may be installing these packages, or running on them.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock(
      std::fopen((folder / "lock").c_str(), "we"), std::fclose);
  if (lock != nullptr) {
    flock(fileno(lock.get()), LOCK_EX);
  }
  if (fs::exists(folder / "installed") && fs::exists(folder / "node_modules")) {
    return;
  }
  fs::remove(folder / "installed");
  for (const char* name : {"package.json", "package-lock.json"}) {
    write_file(folder / name, onnxjs_files().at(name));
  }
  run_to_completion({"npm", "ci", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund",
                     "--no-update-notifier"});
  write_file(folder / "installed", "");
}

Settings onnxjs_settings(const DeviceChoice& choice) {
  Settings settings = choice.settings;
  if (!choice.argument().empty()) {
    settings["backend"] = choice.argument();
  }
  return settings;
}

std::unique_ptr<Device> open_onnxjs(const DeviceChoice& choice, const Target& target) {
  const fs::path folder = packages_folder();
  if (!fs::exists(folder / "installed")) {
    throw InputError(
        "ONNX.js is not installed: run `opsweep setup onnxjs`, which needs Node.js "
        "and npm");
  }
  const std::string program =
      fmt::format("{}\n{}", onnxjs_files().at("stack.js"), onnxjs_files().at("runner.js"));
  return outside_device(program_endpoint({"node", "-e", program, "--", folder,
                                          std::string(protocol_files().at("device.proto"))}),
                        onnxjs_settings(choice), target);
}

StackScript onnxjs_script(const DeviceChoice& choice, const Target& target) {
  Settings settings = onnxjs_settings(choice);
  settings.emplace("backend", target.backend);
  return {.language = StackScript::Language::javascript,
          .source = std::string(onnxjs_files().at("stack.js")),
          .settings = settings,
          .installation = {"npm install onnxjs@0.1.8 playwright-core"}};
}

const bool registered = device_kinds().add({
    {"onnxjs",
     {.open = open_onnxjs,
      .caveat = "ONNX.js holds int64 as int32, so such inputs are narrowed for it and such outputs "
                "widened. An exception from it counts as a refusal."}},
});

const bool onnxjs_installable = installers().add({{"onnxjs", install}});
const bool onnxjs_has_script = stack_scripts().add({{"onnxjs", onnxjs_script}});

}  // namespace
}  // namespace opsweep
