#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

void silu(mpfr_ptr x) {
  MPFR_DECL_INIT(gate, 192);
  mpfr_set(gate, x, MPFR_RNDN);
  sigmoid(gate);
  mpfr_mul(x, x, gate, MPFR_RNDN);
}

const bool registered = add_table_layers({{"opsweep.Silu", always(silu)}});

}  // namespace
}  // namespace opsweep::bpu
