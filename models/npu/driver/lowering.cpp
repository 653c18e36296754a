#include "models/npu/driver/lowering.h"

namespace opsweep::npu {

Registry<Lowering>& lowerings() {
  static Registry<Lowering> registry;
  return registry;
}

}  // namespace opsweep::npu
