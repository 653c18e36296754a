#pragma once

#include <array>
#include <compare>
#include <cstdint>

#include <mpfr.h>

namespace opsweep {

/// A 256-bit number with the operators and functions of a double, so that one formula serves both.
/// Each step rounds to odd, so an inexact result never looks like a tie of a narrower type.
class Precise {
 public:
  Precise(double value = 0) {  // NOLINT(*-explicit-*): formulas mix it with literals
    mpfr_custom_init_set(value_, MPFR_ZERO_KIND, 0, precision, limbs_.data());
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Precise(const Precise& other) : Precise() { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Precise& operator=(const Precise&) = delete;
  ~Precise() = default;

  double nearest() const { return mpfr_get_d(value_, MPFR_RNDN); }
  /// Rounding this to float32 or a narrower type gives the same as rounding the number itself.
  double rounded_to_odd() const;

  friend std::partial_ordering operator<=>(const Precise& a, double b) {
    return mpfr_nan_p(a.value_) != 0 ? std::partial_ordering::unordered
                                     : mpfr_cmp_d(a.value_, b) <=> 0;
  }
  friend Precise operator+(const Precise& a, const Precise& b) { return of(mpfr_add, a, b); }
  friend Precise operator-(const Precise& a, const Precise& b) { return of(mpfr_sub, a, b); }
  friend Precise operator*(const Precise& a, const Precise& b) { return of(mpfr_mul, a, b); }
  friend Precise operator/(const Precise& a, const Precise& b) { return of(mpfr_div, a, b); }
  friend Precise operator-(const Precise& a) { return of(mpfr_neg, a); }
  friend Precise acos(const Precise& a) { return of(mpfr_acos, a); }
  friend Precise acosh(const Precise& a) { return of(mpfr_acosh, a); }
  friend Precise asin(const Precise& a) { return of(mpfr_asin, a); }
  friend Precise asinh(const Precise& a) { return of(mpfr_asinh, a); }
  friend Precise atan(const Precise& a) { return of(mpfr_atan, a); }
  friend Precise atanh(const Precise& a) { return of(mpfr_atanh, a); }
  friend Precise cos(const Precise& a) { return of(mpfr_cos, a); }
  friend Precise cosh(const Precise& a) { return of(mpfr_cosh, a); }
  friend Precise erf(const Precise& a) { return of(mpfr_erf, a); }
  friend Precise erfc(const Precise& a) { return of(mpfr_erfc, a); }
  friend Precise exp(const Precise& a) { return of(mpfr_exp, a); }
  friend Precise expm1(const Precise& a) { return of(mpfr_expm1, a); }
  friend Precise log(const Precise& a) { return of(mpfr_log, a); }
  friend Precise log1p(const Precise& a) { return of(mpfr_log1p, a); }
  friend Precise pow(const Precise& a, const Precise& b) { return of(mpfr_pow, a, b); }
  friend Precise sin(const Precise& a) { return of(mpfr_sin, a); }
  friend Precise sinh(const Precise& a) { return of(mpfr_sinh, a); }
  friend Precise sqrt(const Precise& a) { return of(mpfr_sqrt, a); }
  friend Precise tan(const Precise& a) { return of(mpfr_tan, a); }
  friend Precise tanh(const Precise& a) { return of(mpfr_tanh, a); }

  static Precise pi() { return of(mpfr_const_pi); }

 private:
  static constexpr mpfr_prec_t precision = 256;

  template <class Function, class... Operands>
  static Precise of(Function function, const Operands&... operands) {
    Precise result;
    result.make_odd(function(result.value_, operands.value_..., MPFR_RNDN));
    return result;
  }

  /// `excess` has the sign of this value minus the exact one.
  void make_odd(int excess);

  std::array<mp_limb_t, precision / GMP_NUMB_BITS> limbs_{};
  mpfr_t value_;
};

}  // namespace opsweep
