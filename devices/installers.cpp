#include "devices/installers.h"

namespace opsweep {

Registry<std::function<void()>>& installers() {
  static Registry<std::function<void()>> registry;
  return registry;
}

}  // namespace opsweep
