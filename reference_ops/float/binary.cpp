#include "core/ops/binary.h"

#include <cmath>

#include "reference_ops/float/correct_rounding.h"
#include "reference_ops/float/numbers.h"

namespace opsweep {
namespace {

/// Calls `visit(index of the output, of a, of b)`.
template <class Visit>
void for_each_pair(const NodeView& node, const Tensor& output, const Visit& visit) {
  StridedWalk a = broadcast_walk(aligned_shape(node, 0), output.shape());
  StridedWalk b = broadcast_walk(aligned_shape(node, 1), output.shape());
  for (int64_t i = 0; i < output.size(); ++i) {
    visit(i, a.next(), b.next());
  }
}

template <class Number, class Formula>
void combine_as(const NodeView& node, const Formula& formula, Tensor& output) {
  const Tensor& a = node.data(0);
  const Tensor& b = node.data(1);
  if constexpr (std::is_floating_point_v<Number>) {
    if (a.type() == output.type() && b.type() == output.type() && a.dtype() == DType::float32) {
      set_singles(output, [formula, x = a.data<float>(), y = b.data<float>()](int64_t i) {
        return formula(double{x[i]}, double{y[i]});
      });
      return;
    }
  }
  for_each_pair(node, output, [&](int64_t i, int64_t at_a, int64_t at_b) {
    set_number(output, i, formula(number_at<Number>(a, at_a), number_at<Number>(b, at_b)));
  });
}

/// Floats are computed in binary64, which for one basic operation then rounds as if done directly
/// in the narrower type.
template <class Formula>
void combine(const NodeView& node, const Formula& formula, Tensor& output) {
  with_number_type(node.data(0).dtype(),
                   [&]<class Number>(Number) { combine_as<Number>(node, formula, output); });
}

template <class Formula>
FloatKernel arithmetic(Formula formula, Tolerance tolerance = {}) {
  return {[formula](const NodeView& node, Outputs out) { combine(node, formula, out[0]); },
          std::move(tolerance)};
}

template <class Formula>
FloatKernel on_bits(Formula formula) {
  return {[formula](const NodeView& node, Outputs out) {
    combine_as<uint64_t>(node, formula, out[0]);
  }};
}

template <class Number>
bool is_minus_one(Number value) {
  return is_negative(value) && value == static_cast<Number>(-1);
}

/// Integers truncate. The standard leaves a zero divisor open: it gives 0.
template <class Number>
auto quotient(Number a, Number b) {
  if constexpr (std::is_floating_point_v<Number>) {
    return a / b;
  } else {
    return b == 0 ? 0 : is_minus_one(b) ? -wrapping(a) : wrapping(a / b);
  }
}

void mod(const NodeView& node, Outputs out) {
  const bool sign_of_divisor = node.integer("fmod") == 0;
  const auto formula = [&]<class Number>(Number a, Number b) -> Number {
    if constexpr (std::is_floating_point_v<Number>) {
      const double rest = std::fmod(a, b);
      if (!sign_of_divisor) {
        return rest;
      }
      return std::copysign(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
    } else {
      const Number rest = b == 0 || is_minus_one(b) ? 0 : a % b;
      return sign_of_divisor && rest != 0 && is_negative(rest) != is_negative(b) ? rest + b : rest;
    }
  };
  combine(node, formula, out[0]);
}

void shift(const NodeView& node, Outputs out) {
  const bool left = node.text("direction") == "LEFT";
  const bool is_signed = !is_unsigned(out[0].dtype());
  // A negative count reads as a huge one, which leaves only the fill, as the standard asks.
  const auto formula = [&](uint64_t a, uint64_t count) {
    const uint64_t fill = !left && is_signed && static_cast<int64_t>(a) < 0 ? UINT64_MAX : 0;
    if (count >= 64) {
      return fill;
    }
    return left ? a << count : fill ^ ((fill ^ a) >> count);
  };
  combine_as<uint64_t>(node, formula, out[0]);
}

/// Wraps, and truncates a negative power.
uint64_t integer_power(int64_t base, uint64_t exponent, bool negative) {
  if (negative && base != 1 && base != -1) {
    return 0;
  }
  uint64_t result = 1;
  for (uint64_t square = wrapping(base); exponent != 0; exponent /= 2, square *= square) {
    result *= exponent % 2 != 0 ? square : 1;
  }
  return result;
}

void power(const NodeView& node, Outputs out) {
  const Tensor& bases = node.data(0);
  const Tensor& exponents = node.data(1);
  const bool whole_exponents = !is_float(exponents.dtype());
  const DType type = is_float(bases.dtype()) ? bases.dtype() : DType::float64;
  const auto formula = [](auto x, auto y) {
    using std::pow;
    return pow(x, y);
  };
  for_each_pair(node, out[0], [&](int64_t i, int64_t at_base, int64_t at_exponent) {
    const double x = bases.real(at_base);
    const double y = exponents.real(at_exponent);
    if (!whole_exponents) {
      out[0].set_real(i, correctly_rounded<Conditioning::good>(type, formula, x, y));
      return;
    }
    const auto bits = number_at<uint64_t>(exponents, at_exponent);
    if (is_float(bases.dtype())) {
      // As a double, a large exponent has lost its parity.
      const double magnitude = correctly_rounded<Conditioning::good>(type, formula, std::abs(x), y);
      out[0].set_real(i, std::signbit(x) && bits % 2 != 0 ? -magnitude : magnitude);
    } else {
      set_number(out[0], i, integer_power(bases.integer(at_base), bits, y < 0));
    }
  });
}

/// As e^(y·ln x), the error of the product grows with the logarithm of the result.
std::vector<double> power_tolerance(const NodeView& /*node*/, const Tensor& expected) {
  const FloatFormat format = format_of(expected.dtype());
  std::vector<double> bounds = expected.reals();
  for (double& bound : bounds) {
    const int binades = std::isnormal(bound) ? std::abs(std::ilogb(bound)) : 0;
    bound = (4 + binades) * format.ulp(bound);
  }
  return bounds;
}

const bool registered = float_kernels().add({
    {"Add", arithmetic([](auto a, auto b) { return wrapping(a) + wrapping(b); })},
    {"Sub", arithmetic([](auto a, auto b) { return wrapping(a) - wrapping(b); })},
    {"Mul", arithmetic([](auto a, auto b) { return wrapping(a) * wrapping(b); })},
    {"Div", arithmetic([](auto a, auto b) { return quotient(a, b); }, within_ulps(3))},
    {"PRelu", arithmetic([](auto x, auto slope) {
       return is_negative(x) ? wrapping(x) * wrapping(slope) : wrapping(x);
     })},
    {"Equal", arithmetic([](auto a, auto b) { return a == b; })},
    {"Greater", arithmetic([](auto a, auto b) { return a > b; })},
    {"GreaterOrEqual", arithmetic([](auto a, auto b) { return a >= b; })},
    {"Less", arithmetic([](auto a, auto b) { return a < b; })},
    {"LessOrEqual", arithmetic([](auto a, auto b) { return a <= b; })},
    {"And", on_bits([](uint64_t a, uint64_t b) { return a != 0 && b != 0; })},
    {"Or", on_bits([](uint64_t a, uint64_t b) { return a != 0 || b != 0; })},
    {"Xor", on_bits([](uint64_t a, uint64_t b) { return (a != 0) != (b != 0); })},
    {"BitwiseAnd", on_bits([](uint64_t a, uint64_t b) { return a & b; })},
    {"BitwiseOr", on_bits([](uint64_t a, uint64_t b) { return a | b; })},
    {"BitwiseXor", on_bits([](uint64_t a, uint64_t b) { return a ^ b; })},
    {"BitShift", {shift}},
    {"Mod", {mod}},
    {"Pow", {power, power_tolerance}},
});

}  // namespace
}  // namespace opsweep
