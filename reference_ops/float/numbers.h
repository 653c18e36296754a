#pragma once

// Three C++ types hold the elements of any tensor exactly: double, int64_t and uint64_t.

#include <cmath>
#include <type_traits>

#include "core/tensor.h"

namespace opsweep {

/// Calls `action` with a zero of the one that holds `type`.
template <class Action>
void with_number_type(DType type, const Action& action) {
  if (is_float(type)) {
    action(double{});
  } else if (type == DType::uint64) {
    action(uint64_t{});
  } else {
    action(int64_t{});
  }
}

template <class Number>
Number number_at(const Tensor& tensor, int64_t index) {
  if constexpr (std::is_floating_point_v<Number>) {
    return tensor.real(index);
  } else {
    return static_cast<Number>(tensor.integer(index));
  }
}

/// A float is rounded to the tensor's type, and an integer wraps.
template <class Number>
void set_number(Tensor& tensor, int64_t index, Number value) {
  if constexpr (std::is_floating_point_v<Number>) {
    tensor.set_real(index, value);
  } else {
    tensor.set_integer(index, static_cast<int64_t>(value));
  }
}

/// The number in a type whose arithmetic wraps instead of overflowing.
constexpr double wrapping(double value) { return value; }
constexpr uint64_t wrapping(int64_t value) { return static_cast<uint64_t>(value); }
constexpr uint64_t wrapping(uint64_t value) { return value; }

template <class Number>
constexpr bool is_negative(Number value) {
  if constexpr (std::is_signed_v<Number>) {
    return value < 0;
  } else {
    return false;
  }
}

/// |value|; the lowest integer of a type stays as it is.
template <class Number>
auto absolute(Number value) {
  if constexpr (std::is_floating_point_v<Number>) {
    return std::abs(value);
  } else {
    return is_negative(value) ? -wrapping(value) : wrapping(value);
  }
}

/// IEEE 754's maximum and minimum: a NaN wins, and −0 is below +0.
template <class Number>
Number maximum(Number a, Number b) {
  return std::isnan(a) || a > b || (a == b && std::signbit(b)) ? a : b;
}

template <class Number>
Number minimum(Number a, Number b) {
  return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b;
}

}  // namespace opsweep
