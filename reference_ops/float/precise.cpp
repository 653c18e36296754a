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

void Precise::make_odd(int excess) {
  if (excess == 0 || mpfr_regular_p(value_) == 0 || mpfr_min_prec(value_) == precision) {
    return;
  }
  if (excess > 0) {
    mpfr_nextbelow(value_);
  } else {
    mpfr_nextabove(value_);
  }
}

}  // namespace opsweep
