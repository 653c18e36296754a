#include "devices/stack_scripts.h"

namespace opsweep {

Registry<std::function<StackScript(const DeviceChoice&, const Target&)>>& stack_scripts() {
  static Registry<std::function<StackScript(const DeviceChoice&, const Target&)>> registry;
  return registry;
}

}  // namespace opsweep
