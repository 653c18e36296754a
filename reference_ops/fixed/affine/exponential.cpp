#include "reference_ops/fixed/affine/exponential.h"

#include <algorithm>
#include <array>

#include "reference_ops/fixed/arithmetic.h"

namespace opsweep::affine {

int64_t halved(int64_t a, int count) {
  return static_cast<int64_t>(shift_rounded(a, count, Rounding::half_away));
}

int64_t Fractions::constant(int64_t q31) const { return halved(q31, 31 - bits_); }

int64_t Fractions::times(int64_t a, int64_t b) const {
  return static_cast<int64_t>(shift_rounded(Int128{a} * b, bits_, Rounding::half_up));
}

/// A Taylor series about −1/8 for the last quarter, and a constant factor for each bit above it.
int64_t Fractions::exponential(int64_t a, int point) const {
  constexpr std::array factors{1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
  const int64_t at_centre = constant(1895147668);
  const int64_t third = constant(715827883);
  if (a == 0) {
    return one();
  }
  const int64_t quarter = int64_t{1} << (point - 2);
  const int64_t last = (a & (quarter - 1)) - quarter;
  const int64_t quarters = (last - a) / quarter;
  const int64_t u = (last << (bits_ - point)) + (int64_t{1} << (bits_ - 3));
  const int64_t square = times(u, u);
  const int64_t higher = times(halved(times(square, square), 2) + times(square, u), third);
  int64_t result = std::min(at_centre + times(at_centre, u + halved(higher + square, 1)), one());
  for (size_t bit = 0; bit < factors.size(); ++bit) {
    if (((quarters >> bit) & 1) != 0) {
      result = times(result, constant(factors[bit]));
    }
  }
  return quarters >> factors.size() == 0 ? result : 0;
}

/// Three Newton steps from 48/17 − 32/17·h.
int64_t Fractions::reciprocal(int64_t h) const {
  int64_t r = constant(1515870810) + times(h, constant(-1010580540));
  for (int step = 0; step < 3; ++step) {
    r += 4 * times(r, (int64_t{1} << (bits_ - 2)) - times(h, r));
  }
  return r;
}

}  // namespace opsweep::affine
