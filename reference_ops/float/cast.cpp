#include <algorithm>
#include <bit>

#include "reference_ops/float/kernel.h"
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

/// Integers wrap. A float is truncated; the standard leaves open one that is then out of range,
/// and here it saturates.
void cast(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const DType to = out[0].dtype();
  node.require(to != DType::string, "has no reference kernel for strings");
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

void bit_cast(const NodeView& node, Outputs out) { out[0] = node.data(0).viewed_as(out[0].type()); }

const bool registered = float_kernels().add({
    {"Cast", {cast}},
    {"CastLike", {cast}},
    {"BitCast", {bit_cast}},
});

}  // namespace
}  // namespace opsweep
