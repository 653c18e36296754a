#include "devices/protocol/endpoint.h"

namespace opsweep {
namespace {

std::unique_ptr<Device> open_command(const DeviceChoice& choice, const Target& target) {
  if (choice.argument().empty()) {
    throw InputError("the device '{}' names no command: write exec:COMMAND", choice.name);
  }
  return outside_device(program_endpoint({"/bin/sh", "-c", choice.argument()}), choice.settings,
                        target);
}

const bool registered = device_kinds().add({{"exec", {.open = open_command, .behind_link = true}}});

}  // namespace
}  // namespace opsweep
