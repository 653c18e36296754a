#include "command.h"
#include "core/error.h"
#include "devices/installation.h"
#include "devices/python_devices.h"

namespace opsweep {
namespace {

ExitStatus print_paths(const Given& given) {
  const std::filesystem::path root = installation_folder();
  const std::map<std::string, std::string> paths{
      {"include", root / "include"},
      {"dpi-package", root / "include/opsweep/opsweep_pkg.sv"},
      {"dpi-library", root / "lib/libopsweep_dpi.so"},
      {"prefix", root},
      {"python", python_interpreter()}};
  std::vector<std::string> names;
  for (const auto& [name, path] : paths) {
    names.push_back(name);
    if (!given.has("name")) {
      fmt::print("{:12} {}\n", name, path);
    }
  }
  if (given.has("name")) {
    const std::string name = given.text("name");
    if (!paths.contains(name)) {
      throw InputError("'{}' is not one of {}{}", name, fmt::join(names, ", "),
                       suggestion(name, names));
    }
    fmt::print("{}\n", paths.at(name));
  }
  return nothing_failed;
}

const bool registered = commands().add({
    {"paths",
     {"Print where the files for plugins and test benches are",
      {{"name", "Only this one: include, dpi-package, dpi-library, prefix (for CMake) or python"}},
      print_paths}},
});

}  // namespace
}  // namespace opsweep
