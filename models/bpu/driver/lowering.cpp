#include "models/bpu/driver/lowering.h"

namespace opsweep::bpu {

Registry<Lowering>& lowerings() {
  static Registry<Lowering> registry;
  return registry;
}

Slide slide_of(const WindowAxis& axis, const sim::InputSpan& span, int64_t outputs) {
  return {static_cast<uint32_t>(span.size), static_cast<uint32_t>(outputs),
          static_cast<uint16_t>(axis.kernel), static_cast<uint16_t>(axis.stride),
          static_cast<uint16_t>(span.lead)};
}

}  // namespace opsweep::bpu
