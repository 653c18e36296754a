#include "command.h"
#include "devices/device.h"
#include "devices/installers.h"

namespace opsweep {
namespace {

ExitStatus set_up(const Given& given) {
  const DeviceChoice choice{given.text("device")};
  kind_of(choice);
  const std::function<void()>* install = installers().find(choice.kind());
  if (install == nullptr) {
    fmt::print("{} needs nothing installed.\n", choice.kind());
    return nothing_failed;
  }
  (*install)();
  fmt::print("{} is ready.\n", choice.kind());
  return nothing_failed;
}

const bool registered = commands().add({
    {"setup",
     {"Install what an optional device needs",
      {{"device", fmt::format("One of {}", fmt::join(installers().names(), ", ")),
        Argument::Takes::one, true}},
      set_up}},
});

}  // namespace
}  // namespace opsweep
