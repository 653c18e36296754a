#include "reference_ops/float/bounded.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// What one rounding can cost: relative to the result, and when it underflows.
struct Roundoff {
  double relative;
  double absolute;
};

Roundoff roundoff_of(DType type) {
  static const auto table = [] {
    std::array<Roundoff, type_table.size()> all{};
    for (const DType each : TypeSet::where(is_float).members()) {
      const FloatFormat format = format_of(each);
      all.at(static_cast<size_t>(each)) = {format.ulp(1) / 2, format.ulp(0)};
    }
    return all;
  }();
  return table.at(static_cast<size_t>(type));
}

/// Literals are float64, and take the other operand's type.
Bounded result_of(const Bounded& a, const Bounded& b, double value, double inherited,
                  double likely_squared) {
  return Bounded(value, a.type == DType::float64 ? b.type : a.type, inherited, likely_squared)
      .rounded(1, value);
}

double square(double x) { return x * x; }

/// An unbounded error stays so, even times zero.
double times(double error, double magnitude) {
  return std::isinf(error) ? error : error * magnitude;
}

}  // namespace

Bounded Bounded::rounded(double count, double magnitude) const {
  // Every implementation must give the same infinity or NaN, unless it came of an open value.
  if (!std::isfinite(value)) {
    const double open = std::isinf(error) && std::isfinite(magnitude) ? error : 0;
    return {value, type, open, open};
  }
  const auto [relative, absolute] = roundoff_of(type);
  const double one = relative * std::abs(magnitude) + absolute;
  // Twice a rounding's bound is 3.5 deviations of it, so a total in squares is at least as many.
  const double likely = count > 0 ? std::max(count, 2.0) * one : 0;
  return {value, type, error + count * one, likely_squared + square(likely)};
}

Bounded Bounded::summed(int64_t count, double magnitude, const Terms& terms) const {
  constexpr double deviations = 4;
  Bounded sum = rounded(summation_roundings(count), magnitude);
  // The worst case stays where a partial sum may overflow, and where it is no hindrance.
  if (size_of(type) == 2 && magnitude < format_of(type).largest()) {
    sum.likely_squared = likely_squared + terms.squared_error(type, deviations);
  }
  return sum;
}

Bounded operator+(const Bounded& a, const Bounded& b) {
  return result_of(a, b, a.value + b.value, a.error + b.error, a.likely_squared + b.likely_squared);
}

Bounded operator-(const Bounded& a, const Bounded& b) {
  return result_of(a, b, a.value - b.value, a.error + b.error, a.likely_squared + b.likely_squared);
}

Bounded operator*(const Bounded& a, const Bounded& b) {
  return result_of(a, b, a.value * b.value,
                   times(a.error, std::abs(b.value) + b.error) + times(b.error, std::abs(a.value)),
                   times(a.likely_squared, square(b.value) + b.likely_squared) +
                       times(b.likely_squared, square(a.value)));
}

Bounded operator/(const Bounded& a, const Bounded& b) {
  const double quotient = a.value / b.value;
  const auto over_least = [&](double error, double divisor_error) {
    const double least = std::abs(b.value) - divisor_error;
    return divisor_error > 0 && !(least > 0) ? INFINITY : error / least;
  };
  const double likely =
      over_least(std::sqrt(a.likely_squared + square(quotient) * b.likely_squared),
                 std::sqrt(b.likely_squared));
  if (b.error > 0 && !(std::abs(b.value) > b.error)) {
    return {quotient, a.type == DType::float64 ? b.type : a.type, INFINITY, square(likely)};
  }
  // A multiplication by the reciprocal rounds twice.
  return result_of(a, b, quotient, over_least(a.error + std::abs(quotient) * b.error, b.error),
                   square(likely))
      .rounded(1, quotient);
}

Bounded through(const std::function<double(double)>& function, const Bounded& x, double ulps,
                double floor_ulps) {
  const double value = function(x.value);
  const auto reach = [&](double error) {
    return std::fmax(std::abs(function(x.value - error) - value),
                     std::abs(function(x.value + error) - value));
  };
  const double inherited = reach(x.error);
  const double likely = size_of(x.type) == 2 ? reach(std::sqrt(x.likely_squared)) : inherited;
  return Bounded(value, x.type, inherited, square(likely))
      .rounded(2 * ulps, value)
      .rounded(2 * floor_ulps, 1);
}

Bounded square_root(const Bounded& x) {
  return through([](double v) { return std::sqrt(std::max(v, 0.0)); }, x, 1);
}

Bounded power(const Bounded& x, double exponent) {
  // e^(y·ln x) loses about an ULP for each unit of its exponent.
  const double ulps = 4 + (std::isnormal(x.value) ? std::abs(exponent * std::logb(x.value)) : 0);
  const double least = std::min(x.value, 0.0);
  return through([=](double v) { return portable_pow(std::max(v, least), exponent); }, x, ulps);
}

Bounded sum_of(std::span<const Bounded> terms) {
  Bounded sum;
  double magnitude = 0;
  Terms taken;
  for (const Bounded& term : terms) {
    sum = {sum.value + term.value, term.type, sum.error + term.error,
           sum.likely_squared + term.likely_squared};
    magnitude += std::abs(term.value);
    taken.take(term.value);
  }
  return sum.summed(std::ssize(terms), magnitude, taken);
}

Bounded p_norm(std::span<const Bounded> terms, double p) {
  std::vector<Bounded> powers;
  powers.reserve(terms.size());
  for (Bounded term : terms) {
    term.value = std::abs(term.value);
    powers.push_back(p == 1 ? term : p == 2 ? term * term : power(term, p));
  }
  const Bounded sum = sum_of(powers);
  return p == 1 ? sum : p == 2 ? square_root(sum) : power(sum, 1 / p);
}

FloatKernel bounded_kernel(void (*formula)(const NodeView&, const Emit&)) {
  const auto run = [formula](const NodeView& node, Outputs out) {
    formula(node, [&](size_t output, int64_t offset, const Bounded& result) {
      if (node.has_output(output)) {
        out[output].set_real(offset, result.value);
      }
    });
  };
  const auto errors = [formula](double (*error_of)(const Bounded&)) {
    return [=](const NodeView& node, size_t wanted, const Tensor& expected) {
      const FloatFormat format = format_of(expected.dtype());
      std::vector<double> bounds(expected.size());
      formula(node, [&](size_t output, int64_t offset, const Bounded& result) {
        if (output == wanted) {
          bounds[offset] =
              error_of(result) + (std::isfinite(result.value) ? format.ulp(result.value) : 0);
        }
      });
      return bounds;
    };
  };
  return {.run = run,
          .output_tolerance = errors([](const Bounded& x) { return x.error; }),
          .likely_error = errors(
              [](const Bounded& x) { return std::fmin(x.error, std::sqrt(x.likely_squared)); })};
}

}  // namespace opsweep
