#include <algorithm>
#include <bit>

#include "reference_ops/float/kernel.h"
#include "reference_ops/float/narrowing.h"
#include "reference_ops/float/numbers.h"

namespace opsweep {
namespace {

/// Rounding this to float32 or a narrower type gives the same as rounding the integer itself.
template <class Integer>
double rounded_to_odd(Integer value) {
  const uint64_t magnitude = absolute(value);
  const int excess = std::max(static_cast<int>(std::bit_width(magnitude)) - 53, 0);
  const uint64_t kept = magnitude >> excess;
  const double real =
      std::ldexp(static_cast<double>(kept | (kept << excess != magnitude ? 1U : 0U)), excess);
  return is_negative(value) ? -real : real;
}

/// What a Cast to a low-bit float rounds.
double real_to_round(const Tensor& input, int64_t i) {
  if (is_float(input.dtype())) {
    return input.real(i);
  }
  return input.dtype() == DType::uint64 ? rounded_to_odd(number_at<uint64_t>(input, i))
                                        : rounded_to_odd(input.integer(i));
}

void cast_to_low_bit(const NodeView& node, Tensor& output) {
  const Tensor& input = node.data(0);
  if (!is_float(output.dtype())) {
    output.set_integers(input.integers());
    return;
  }
  const Narrowing narrowed(node, output.dtype());
  for (int64_t i = 0; i < input.size(); ++i) {
    output.set_real(i, narrowed(real_to_round(input, i)));
  }
}

std::vector<double> cast_tolerance(const NodeView& node, size_t /*output*/,
                                   const Tensor& expected) {
  if (!is_low_bit(expected.dtype())) {
    return {};
  }
  const Narrowing narrowed(node, expected.dtype());
  std::vector<double> bounds = node.data(0).reals();
  for (double& bound : bounds) {
    if (is_float(expected.dtype())) {
      bound = narrowed.is_open(bound) ? INFINITY : 0;
    } else {
      // The standard names no rounding. To so few bits its reference truncates, and runtimes round.
      bound = std::round(bound) == std::trunc(bound) ? 0 : 1;
    }
  }
  return bounds;
}

/// Integers wrap. A float is truncated; the standard leaves open one that is then out of range.
/// Here it saturates, except to less than a byte, where the standard's own tests wrap it.
void cast(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const DType to = out[0].dtype();
  node.require(to != DType::string, "has no reference kernel for strings");
  if (is_low_bit(to)) {
    cast_to_low_bit(node, out[0]);
    return;
  }
  with_number_type(input.dtype(), [&]<class Number>(Number) {
    for (int64_t i = 0; i < input.size(); ++i) {
      const auto value = number_at<Number>(input, i);
      if constexpr (std::is_integral_v<Number>) {
        if (is_float(to)) {
          out[0].set_real(
              i, to == DType::float64 ? static_cast<double>(value) : rounded_to_odd(value));
          continue;
        }
      }
      set_number(out[0], i, value);
    }
  });
}

void bit_cast(const NodeView& node, Outputs out) {
  out[0] = Tensor::of_bytes(out[0].type(), node.data(0).chars());
}

const bool registered = float_kernels().add({
    {"Cast", {.run = cast, .output_tolerance = cast_tolerance}},
    {"CastLike", {.run = cast, .output_tolerance = cast_tolerance}},
    {"BitCast", {bit_cast}},
});

}  // namespace
}  // namespace opsweep
