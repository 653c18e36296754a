#include "reference_ops/float/transformer/weighting.h"

#include <algorithm>

#include "core/float_format.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// Softmax's own 8 ULPs.
constexpr double roundings_of_a_weight = 16;

double squared(double x) { return x * x; }

bool spoils_softmax(const Bounded& score) {
  return std::isnan(score.value) || score.value == INFINITY;
}

}  // namespace

Weighting::Weighting(std::span<const Bounded> scores, DType type, DType result_type)
    : shares_(scores.size()) {
  const Bounded top = std::ranges::max(scores, {}, &Bounded::value);
  if (std::ranges::any_of(scores, spoils_softmax) || top.value == -INFINITY) {
    // Scores of −∞ alone are NaN by the formula, and zeros if they are taken for masked ones.
    is_open_ = std::ranges::none_of(scores, spoils_softmax);
    share_out_nan(scores, result_type);
    return;
  }
  // A lower score may overflow downwards, since its weight is 0 either way.
  is_open_ = may_overflow(top, type) || may_overflow(top, result_type);
  std::vector<Bounded> exponents;
  exponents.reserve(scores.size());
  double sum = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    const Bounded& score = scores[i];
    const double exponent = score.value - top.value;
    // The cast, the subtraction, and the change to another base each round.
    exponents.push_back(Bounded(exponent, type, score.error, score.likely_squared)
                            .rounded(type == score.type ? 0 : 1, score.value)
                            .rounded(2, exponent));
    shares_[i].weight.value = portable_exp(exponent);
    sum += shares_[i].weight.value;
  }
  // Exponentials may flush what float32 holds only as a subnormal.
  const bool is_double = coarser_of(type, result_type) == DType::float64;
  const double flushed = format_of(is_double ? DType::float64 : DType::float32).smallest_normal();
  for (Share& share : shares_) {
    const double weight = share.weight.value / sum;
    share.weight =
        cast_to(result_type, Bounded(weight, type, flushed).rounded(roundings_of_a_weight, weight));
  }
  add_moves(exponents, sum,
            std::max({flushed, format_of(type).ulp(0), format_of(result_type).ulp(0)}));
  add_error_of_sum(type);
}

/// Every mean is NaN. Whether the other weights are is disputed, as it is for Softmax.
void Weighting::share_out_nan(std::span<const Bounded> scores, DType result_type) {
  for (size_t i = 0; i < scores.size(); ++i) {
    shares_[i] = {.weight = Bounded(NAN, result_type), .is_open = !spoils_softmax(scores[i])};
  }
}

/// A weight is greatest with its own score high and all in the sum low, and least the other way.
void Weighting::add_moves(std::span<const Bounded> exponents, double sum, double least) {
  // Counted from here, the low terms neither overflow nor all vanish.
  double base = -HUGE_VAL;
  for (const Bounded& exponent : exponents) {
    base = std::max(base, exponent.value - exponent.error);
  }
  std::vector<double> lows(exponents.size());
  std::vector<double> highs(exponents.size());
  double low_sum = 0;
  double high_sum = 0;
  for (size_t i = 0; i < exponents.size(); ++i) {
    lows[i] = portable_exp(exponents[i].value - exponents[i].error - base);
    highs[i] = portable_exp(exponents[i].value + exponents[i].error - base);
    low_sum += lows[i];
    high_sum += highs[i];
  }
  double all_moved = 0;
  for (size_t i = 0; i < exponents.size(); ++i) {
    Share& share = shares_[i];
    const double weight = share.weight.value;
    const double lowest = lows[i] / high_sum;
    const double likely_high =
        portable_exp(exponents[i].value + std::sqrt(exponents[i].likely_squared)) / sum;
    share.moved = std::max(std::min(highs[i] / low_sum, 1.0) - weight, weight - lowest);
    share.likely_moved = std::min(likely_high, 1.0) - weight;
    share.may_vanish = lowest < least;
    all_moved += share.moved;
    likely_moved_squared_ += squared(share.likely_moved);
  }
  // What one gains the others must lose.
  for (Share& share : shares_) {
    share.moved = std::min(share.moved, all_moved - share.moved);
  }
}

/// An addition costs the sum one rounding at most, and never more than the term that it adds.
void Weighting::add_error_of_sum(DType type) {
  const double roundoff = format_of(type).ulp(1) / 2;
  double lost = 2 * roundoff;
  for (const Share& share : shares_) {
    lost += std::min(share.weight.value, roundoff);
  }
  sum_error_ = summation_error(type, std::ssize(shares_));
  likely_sum_error_ = lost < 1 ? std::min(lost / (1 - lost), sum_error_) : sum_error_;
}

Bounded Weighting::weight(size_t i) const {
  const Share& share = shares_[i];
  Bounded weight = share.weight;
  if (std::isfinite(weight.value)) {
    weight.error += share.moved + sum_error_ * weight.value;
    weight.likely_squared +=
        squared(share.likely_moved) +
        squared(weight.value) * (likely_moved_squared_ + squared(likely_sum_error_));
  }
  return is_open_ || share.is_open ? left_open(weight) : weight;
}

Bounded Weighting::mean(std::span<const double> values, DType type) const {
  ProductSum sum;
  for (size_t i = 0; i < values.size(); ++i) {
    sum.add(shares_[i].weight.value * values[i]);
  }
  Bounded mean = sum.total(type);
  if (!std::isfinite(mean.value)) {
    // An infinity is NaN where its weight has come out as 0.
    bool disputed = is_open_;
    for (size_t i = 0; i < values.size(); ++i) {
      disputed = disputed || (std::isinf(values[i]) && shares_[i].may_vanish);
    }
    return disputed ? left_open(mean) : mean;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Share& share = shares_[i];
    const double distance = std::abs(values[i] - mean.value);
    mean.error += share.moved * distance + share.weight.error * std::abs(values[i]);
    mean.likely_squared +=
        squared(share.likely_moved * distance) + share.weight.likely_squared * squared(values[i]);
  }
  mean.error += sum_error_ * std::abs(mean.value);
  mean.likely_squared += squared(likely_sum_error_ * mean.value);
  return is_open_ ? left_open(mean) : mean;
}

}  // namespace opsweep
