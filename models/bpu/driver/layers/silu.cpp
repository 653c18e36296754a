#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

void silu(mpfr_ptr x) {
  // Detectors have dozens of these tables, and libm nearly always settles the nearest float32.
  const double input = mpfr_get_d(x, MPFR_RNDN);
  const double estimate = input / (1 + std::exp(-input));
  if (static_cast<float>(estimate * (1 - 0x1p-40)) ==
      static_cast<float>(estimate * (1 + 0x1p-40))) {
    mpfr_set_d(x, estimate, MPFR_RNDN);
    return;
  }
  MPFR_DECL_INIT(gate, 192);
  mpfr_set(gate, x, MPFR_RNDN);
  sigmoid(gate);
  mpfr_mul(x, x, gate, MPFR_RNDN);
}

const bool registered = add_table_layers({{"opsweep.Silu", always(silu)}});

}  // namespace
}  // namespace opsweep::bpu
