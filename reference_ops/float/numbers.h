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

/// As set_real does for each `value_at(index)` of a float32 tensor, in a loop that vectorises.
template <class ValueAt>
void set_singles(Tensor& output, ValueAt value_at) {
  float* __restrict singles = output.data<float>();
  int32_t nans = 0;
  for (int64_t i = 0, count = output.size(); i < count; ++i) {
    singles[i] = static_cast<float>(value_at(i));
    nans |= static_cast<int32_t>(std::isnan(singles[i]));
  }
  for (int64_t i = 0; nans != 0 && i < output.size(); ++i) {
    output.set_real(i, singles[i]);
  }
}

/// Sets each element of `output` to the formula of that of `input`.
template <class Number, class Formula>
void map_numbers(const Tensor& input, Formula formula, Tensor& output) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (input.dtype() == DType::float32 && output.dtype() == DType::float32) {
      set_singles(output,
                  [formula, x = input.data<float>()](int64_t i) { return formula(double{x[i]}); });
      return;
    }
  }
  for (int64_t i = 0; i < input.size(); ++i) {
    set_number(output, i, formula(number_at<Number>(input, i)));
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
