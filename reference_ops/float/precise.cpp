#include "reference_ops/float/precise.h"

#include <bit>

namespace opsweep {

double Precise::rounded_to_odd() const {
  const double truncated = mpfr_get_d(value_, MPFR_RNDZ);
  if (mpfr_number_p(value_) == 0 || mpfr_cmp_d(value_, truncated) == 0) {
    return truncated;
  }
  return std::bit_cast<double>(std::bit_cast<uint64_t>(truncated) | 1U);
}

}  // namespace opsweep
