#include "models/bpu/hw/requantiser.h"

namespace opsweep::bpu {
namespace {

const sim::Fault rounds_half_up("bpu", "requantiser_rounds_half_up",
                                "The requantiser sends ties up, not to even.");

}  // namespace

Requantiser::Requantiser(const Config& config) : ties_up_(config.fault(rounds_half_up) ? 1 : 0) {}

int64_t Requantiser::scale_and_divide(int64_t value, Scale scale, int64_t divisor,
                                      int width) const {
  // The divider keeps a guard bit and a sticky bit, so the shift still rounds the exact quotient.
  const __int128 product = __int128{value} * scale.multiplier;
  const __int128 magnitude = 2 * (product < 0 ? -product : product);
  const __int128 quotient = 2 * (magnitude / divisor) + (magnitude % divisor != 0 ? 1 : 0);
  return saturate(shift(product < 0 ? -quotient : quotient, scale.shift + 2), width);
}

}  // namespace opsweep::bpu
