#include "reference_ops/float/narrowing.h"

#include <algorithm>

#include "core/float_format.h"
#include "core/ops/operands.h"

namespace opsweep {

Narrowing::Narrowing(const NodeView& node, DType to)
    : to_(to),
      saturates_(flag_of(node, "saturate")),
      saturates_infinities_(node.opset() >= 24 ||
                            traits_of(to).coding != Coding::minus_zero_is_nan),
      round_mode_(node.find("round_mode") != nullptr ? node.text("round_mode") : "") {}

double Narrowing::operator()(double value) const {
  if (traits_of(to_).coding == Coding::power_of_two) {
    return to_power_of_two(std::abs(value));
  }
  const bool saturates = saturates_ && (saturates_infinities_ || !std::isinf(value));
  return saturates ? round_saturating(to_, value) : round_to(to_, value);
}

bool Narrowing::is_open(double value) const {
  if (std::isinf(value) && saturates_ && !saturates_infinities_) {
    return true;  // the old table has NaN, where the standard's reference saturates
  }
  const Coding coding = traits_of(to_).coding;
  return std::isnan(value) ? coding == Coding::finite
                           : coding == Coding::power_of_two && std::signbit(value);
}

double Narrowing::to_power_of_two(double value) const {
  const FloatFormat format = format_of(to_);
  const double held = std::clamp(value, format.smallest_normal(), format.largest());
  if (std::isnan(value) || (held != value && !saturates_)) {
    return NAN;
  }
  if (round_mode_ == "nearest") {
    return round_to(to_, held);
  }
  const double below = std::ldexp(1.0, std::ilogb(held));
  return round_mode_ == "up" && held > below ? 2 * below : below;
}

}  // namespace opsweep
