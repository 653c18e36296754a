#pragma once

#include <cstdint>

#include <mpfr.h>

namespace opsweep {

/// A 256-bit number with the operators and functions of a double, so that one formula serves both.
class Precise {
 public:
  Precise(double value = 0) {  // NOLINT(*-explicit-*): formulas mix it with literals
    mpfr_init2(value_, 256);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Precise(const Precise& other) : Precise() { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Precise& operator=(const Precise&) = delete;
  ~Precise() { mpfr_clear(value_); }

  double nearest() const { return mpfr_get_d(value_, MPFR_RNDN); }
  /// Rounding this to float32 or a narrower type gives the same as rounding the number itself.
  double rounded_to_odd() const;

  friend Precise operator+(const Precise& a, const Precise& b) { return of(mpfr_add, a, b); }
  friend Precise operator-(const Precise& a, const Precise& b) { return of(mpfr_sub, a, b); }
  friend Precise operator*(const Precise& a, const Precise& b) { return of(mpfr_mul, a, b); }
  friend Precise operator/(const Precise& a, const Precise& b) { return of(mpfr_div, a, b); }
  friend Precise operator-(const Precise& a) { return of(mpfr_neg, a); }
  friend Precise exp(const Precise& a) { return of(mpfr_exp, a); }
  friend Precise tanh(const Precise& a) { return of(mpfr_tanh, a); }

 private:
  template <class Function, class... Operands>
  static Precise of(Function function, const Operands&... operands) {
    Precise result;
    function(result.value_, operands.value_..., MPFR_RNDN);
    return result;
  }

  mpfr_t value_;
};

}  // namespace opsweep
