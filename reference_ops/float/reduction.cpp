#include "core/ops/reduction.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/float_format.h"
#include "reference_ops/float/numbers.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/product_error.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/lanes.h"

namespace opsweep {
namespace {

using Reals = std::vector<double>;

/// Calls `visit(index of the result, its terms)`. It may change the terms.
template <class Number, class Visit>
void for_each_lane(const NodeView& node, const Visit& visit) {
  const Tensor& input = node.data(0);
  const Lanes lanes = lanes_along(input.shape(), reduced_axes(node));
  std::vector<Number> terms(lanes.steps.size());
  for (int64_t i = 0; i < std::ssize(lanes.starts); ++i) {
    for (size_t j = 0; j < terms.size(); ++j) {
      terms[j] = number_at<Number>(input, lanes.starts[i] + lanes.steps[j]);
    }
    visit(i, terms);
  }
}

/// `fold(type, terms)` gives one result, in the number type of the tensor.
template <class Fold>
auto reduce(Fold fold) {
  return [fold](const NodeView& node, Outputs out) {
    with_number_type(out[0].dtype(), [&]<class Number>(Number) {
      for_each_lane<Number>(node, [&](int64_t i, std::vector<Number>& terms) {
        set_number(out[0], i, fold(out[0].dtype(), terms));
      });
    });
  };
}

template <class Fold>
FloatKernel summing(Fold fold) {
  return {.run = reduce(fold), .tolerance = sum_tolerance, .likely_error = likely_sum_error};
}

/// In binary64 and index order, rounded once. An integer result is truncated.
auto reduce_reals(double (*fold)(const Reals&)) {
  return [fold](const NodeView& node, Outputs out) {
    for_each_lane<double>(node, [&](int64_t i, Reals& terms) { out[0].set_real(i, fold(terms)); });
  };
}

template <class Number>
Number total(DType type, const std::vector<Number>& terms) {
  if constexpr (std::is_floating_point_v<Number>) {
    return rounded_sum(type, terms);
  } else {
    uint64_t wrapping = 0;
    for (const Number term : terms) {
      wrapping += static_cast<uint64_t>(term);
    }
    return wrapping;
  }
}

template <class Number>
Number mean(DType type, const std::vector<Number>& terms) {
  if constexpr (std::is_floating_point_v<Number>) {
    return rounded_sum(type, terms, std::ssize(terms));
  } else {
    const __int128 sum = std::accumulate(terms.begin(), terms.end(), __int128{0});
    return static_cast<Number>(sum / std::max<int64_t>(std::ssize(terms), 1));
  }
}

template <class Number>
Number total_of_magnitudes(DType type, std::vector<Number>& terms) {
  std::ranges::transform(terms, terms.begin(), absolute<Number>);
  return total(type, terms);
}

template <class Number>
Number total_of_squares(DType type, std::vector<Number>& terms) {
  if constexpr (std::is_floating_point_v<Number>) {
    return rounded_dot(type, terms, terms);
  } else {
    std::ranges::transform(terms, terms.begin(),
                           [](Number x) { return wrapping(x) * wrapping(x); });
    return total(type, terms);
  }
}

template <class Number>
auto product(const std::vector<Number>& terms) {
  auto result = wrapping(Number{1});
  for (const Number term : terms) {
    result *= wrapping(term);
  }
  return result;
}

/// Of no terms, it is the far end of the type.
template <bool largest, class Number>
Number extreme(DType type, const std::vector<Number>& terms) {
  Number best{};
  if constexpr (std::is_floating_point_v<Number>) {
    best = largest ? -INFINITY : INFINITY;
  } else if constexpr (std::is_signed_v<Number>) {
    best = largest ? lowest_of(type) : highest_of(type);
  } else {
    best = largest ? 0 : std::numeric_limits<Number>::max();
  }
  for (const Number term : terms) {
    best = largest ? maximum(best, term) : minimum(best, term);
  }
  return best;
}

double plain_sum(const Reals& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0); }

double sum_of_squares(const Reals& terms) {
  return std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0);
}

double log_sum(const Reals& terms) { return portable_log(plain_sum(terms)); }

double log_sum_exp(const Reals& terms) {
  const double largest = extreme<true>(DType::float64, terms);
  if (!std::isfinite(largest)) {
    return largest;
  }
  double sum = 0;
  for (const double term : terms) {
    sum += portable_exp(term - largest);
  }
  return largest + portable_log(sum);
}

/// What a bound may depend on.
struct Lane {
  const Reals& terms;
  double result;
  DType type;
  FloatFormat format;
  /// The relative error allowed to a sum of this many terms.
  double relative;

  double count() const { return static_cast<double>(terms.size()); }
};

Tolerance by_lane(double (*bound)(const Lane&)) {
  return [bound](const NodeView& node, const Tensor& expected) {
    const FloatFormat format = format_of(expected.dtype());
    const double relative = summation_error(expected.dtype(), node.op().terms(node));
    Reals bounds(expected.size());
    for_each_lane<double>(node, [&](int64_t i, const Reals& terms) {
      bounds[i] = bound({terms, expected.real(i), expected.dtype(), format, relative});
    });
    return bounds;
  };
}

/// The standard defines it as the root of a sum in the tensor's type, where squares may overflow
/// or vanish.
double l2_bound(const Lane& lane) {
  const double squares = sum_of_squares(lane.terms);
  if (std::isfinite(squares) && squares * (1 + lane.relative) > lane.format.largest()) {
    return INFINITY;
  }
  const double error = lane.relative * squares + lane.count() * lane.format.ulp(0);
  return std::isfinite(squares)
             ? std::sqrt(squares) - std::sqrt(std::max(squares - error, 0.0)) +
                   (squares < error ? std::sqrt(error) : 0) + 3 * lane.format.ulp(lane.result)
             : 0;
}

double log_sum_bound(const Lane& lane) {
  double magnitude = 0;
  for (const double term : lane.terms) {
    magnitude += std::abs(term);
  }
  if (!std::isfinite(magnitude) || magnitude == 0) {
    return 0;
  }
  const double doubt = lane.relative * magnitude / std::abs(plain_sum(lane.terms));
  return doubt >= 1 || magnitude > lane.format.largest()
             ? INFINITY
             : doubt / (1 - doubt) + 4 * lane.format.ulp(lane.result) + 2 * lane.format.ulp(1);
}

/// The result is the largest term plus a logarithm of at most ln n, and those two may cancel.
double log_sum_exp_bound(const Lane& lane) {
  if (!std::isfinite(lane.result)) {
    return 0;
  }
  return lane.relative + 4 * lane.format.ulp(lane.result) +
         4 * lane.format.ulp(1 + portable_log(lane.count()));
}

double product_bound(const Lane& lane) {
  ProductError error(lane.type);
  for (const double term : lane.terms) {
    error.take(term);
  }
  return error.bound(lane.result);
}

/// The standard does not say how a logarithm becomes an integer, and its reference takes none. So
/// the whole number on either side is right. The function body truncates ln(exp(x)), which may fall
/// just short of a whole x, so the next one towards zero is right too.
bool is_integer_for(double logarithm, double given) {
  const double just_short = std::trunc(logarithm * (1 - 0x1p-48));
  return !std::isfinite(logarithm) || std::abs(given - logarithm) < 1 || given == just_short;
}

FloatKernel logarithm_kernel(double (*fold)(const Reals&), double (*bound)(const Lane&)) {
  const auto objection = [fold](const NodeView& node, size_t /*output*/) -> Objection {
    if (is_float(node.output().dtype)) {
      return {};
    }
    Reals logarithms(node.output().elements());
    for_each_lane<double>(node, [&](int64_t i, Reals& terms) { logarithms[i] = fold(terms); });
    return [logarithms](const Tensor& actual) -> std::optional<std::string> {
      for (int64_t i = 0; i < actual.size(); ++i) {
        if (!is_integer_for(logarithms[i], actual.real(i))) {
          return fmt::format("the element at [{}] is {} for {}",
                             fmt::join(unravel(i, actual.shape()), ", "), actual.real(i),
                             logarithms[i]);
        }
      }
      return std::nullopt;
    };
  };
  return {.run = reduce_reals(fold), .tolerance = by_lane(bound), .objection = objection};
}

template <bool averages>
void sum_in_order(const NodeView& node, const Summation& summation, Outputs out) {
  for_each_lane<double>(node, [&](int64_t i, Reals& terms) {
    out[0].set_real(i, summation.sum(terms, averages ? std::ssize(terms) : 1));
  });
}

const bool reduction_sums_in_order =
    summing_kernels().add({{"ReduceSum", sum_in_order<false>}, {"ReduceMean", sum_in_order<true>}});

const bool registered = float_kernels().add({
    {"ReduceSum", summing([](DType type, auto& x) { return total(type, x); })},
    {"ReduceMean",
     {.run = reduce([](DType type, auto& x) { return mean(type, x); }),
      .tolerance = mean_tolerance,
      .likely_error = likely_mean_error}},
    {"ReduceL1", summing([](DType type, auto& x) { return total_of_magnitudes(type, x); })},
    {"ReduceSumSquare", summing([](DType type, auto& x) { return total_of_squares(type, x); })},
    {"ReduceProd", {reduce([](DType, auto& x) { return product(x); }), by_lane(product_bound)}},
    {"ReduceMax",
     {reduce([](DType type, auto& x) { return extreme<true>(type, x); }), exact_but_for_nan}},
    {"ReduceMin",
     {reduce([](DType type, auto& x) { return extreme<false>(type, x); }), exact_but_for_nan}},
    {"ReduceL2",
     {reduce_reals([](const Reals& x) { return std::sqrt(sum_of_squares(x)); }),
      by_lane(l2_bound)}},
    {"ReduceLogSum", logarithm_kernel(log_sum, log_sum_bound)},
    {"ReduceLogSumExp", logarithm_kernel(log_sum_exp, log_sum_exp_bound)},
});

}  // namespace
}  // namespace opsweep
