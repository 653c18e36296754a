#include "reference_ops/fixed/encoding.h"

#include <algorithm>
#include <cmath>

namespace opsweep {

Quantisation encode_range(double low, double high, DType codes, const Arithmetic& arithmetic) {
  high = std::max({high, low + arithmetic.narrowest_range, 0.0});
  low = std::min(low, 0.0);
  if (high - low < 0x1p-60) {
    return {};
  }
  if (!arithmetic.asymmetric) {
    return {{static_cast<float>(std::max(-low, high) / static_cast<double>(highest_of(codes)))}};
  }
  const double scale = (high - low) / static_cast<double>(highest_of(codes) - lowest_of(codes));
  return {{static_cast<float>(scale)},
          static_cast<int32_t>(lowest_of(codes) + std::llround(-low / scale))};
}

}  // namespace opsweep
