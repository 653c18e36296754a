// Operators that set each element of a lane against all the others.

#include <algorithm>
#include <cmath>

#include "conformance/verdicts/propagation/step.h"
#include "core/ops/softmax.h"
#include "reference_ops/float/portable_math.h"

namespace opsweep {
namespace {

/// The offset of an element of a lane.
int64_t place_in(const AxisSplit& split, int64_t lane, int64_t i) {
  return (lane / split.inner * split.length + i) * split.inner + lane % split.inner;
}

std::vector<double> lane_of(const Tensor& values, const AxisSplit& split, int64_t lane) {
  std::vector<double> row(split.length);
  for (int64_t i = 0; i < split.length; ++i) {
    row[i] = values.real(place_in(split, lane, i));
  }
  return row;
}

/// ln(e^a + e^b)
double log_add(double a, double b) {
  const double larger = std::max(a, b);
  return std::isinf(larger) ? larger : larger + portable_log1p(portable_exp(-std::abs(a - b)));
}

/// The logarithm of each element's share if it alone is at `own`, and the others are at `rest`.
std::vector<double> log_shares(const std::vector<double>& own, const std::vector<double>& rest) {
  std::vector<double> shares(own.size());
  double others = -HUGE_VAL;
  for (size_t i = own.size(); i-- > 0;) {
    shares[i] = others;
    others = log_add(others, rest[i]);
  }
  others = -HUGE_VAL;
  for (size_t i = 0; i < own.size(); ++i) {
    shares[i] = -log_add(0, log_add(shares[i], others) - own[i]);
    others = log_add(others, rest[i]);
  }
  return shares;
}

bool is_below_infinity(const std::vector<double>& row) {
  return std::ranges::all_of(row, [](double value) { return value < HUGE_VAL; });
}

/// Tells whether an element of a lane keeps its rank whatever the errors are.
class Ranks {
 public:
  Ranks(const Range& range, const AxisSplit& split, int64_t lane)
      : low_(lane_of(range.low, split, lane)), high_(lane_of(range.high, split, lane)) {
    if (is_below_infinity(high_)) {
      std::ranges::sort(sorted_low_ = low_);
      std::ranges::sort(sorted_high_ = high_);
    }
  }

  bool is_certain(int64_t i) const {
    const auto begun = std::ranges::upper_bound(sorted_low_, high_[i]) - sorted_low_.begin();
    const auto ended = std::ranges::lower_bound(sorted_high_, low_[i]) - sorted_high_.begin();
    return begun - ended == 1;
  }

 private:
  std::vector<double> low_;
  std::vector<double> high_;
  /// Empty if the lane may hold a NaN.
  std::vector<double> sorted_low_;
  std::vector<double> sorted_high_;
};

Span span_of_hardmax(const Step& step) {
  const AxisSplit split = softmax_split(step.node);
  Span span = Span::around(step.expected());
  for (int64_t lane = 0; lane < split.outer * split.inner && split.length > 0; ++lane) {
    const std::vector<double> marks = lane_of(step.expected(), split, lane);
    const int64_t top = std::ranges::max_element(marks) - marks.begin();
    if (!Ranks(*step.range(0), split, lane).is_certain(top)) {
      for (int64_t i = 0; i < split.length; ++i) {
        span.cover(place_in(split, lane, i), 0, 1);
      }
    }
  }
  return span;
}

}  // namespace

std::optional<Span> span_of_softmax(const Step& step) {
  if (step.op() != "Softmax" && step.op() != "LogSoftmax") {
    return std::nullopt;
  }
  const bool is_logarithm = step.op() == "LogSoftmax";
  const AxisSplit split = softmax_split(step.node);
  Span span = Span::all_open(step.expected().size());
  for (int64_t lane = 0; lane < split.outer * split.inner; ++lane) {
    const std::vector<double> low = lane_of(step.range(0)->low, split, lane);
    const std::vector<double> high = lane_of(step.range(0)->high, split, lane);
    if (low.empty() || !is_below_infinity(high) || std::ranges::max(low) == -HUGE_VAL) {
      continue;
    }
    const std::vector<double> least = log_shares(low, high);
    const std::vector<double> most = log_shares(high, low);
    for (int64_t i = 0; i < split.length; ++i) {
      const int64_t at = place_in(split, lane, i);
      if (!std::isnan(least[i] + most[i])) {
        span.low[at] = is_logarithm ? least[i] : portable_exp(least[i]);
        span.high[at] = is_logarithm ? most[i] : portable_exp(most[i]);
      }
    }
  }
  return step.with_own_error(std::move(span));
}

std::optional<Span> span_of_ranking(const Step& step) {
  if (step.op() == "Hardmax") {
    return span_of_hardmax(step);
  }
  const bool gives_places =
      step.op() == "ArgMax" || step.op() == "ArgMin" || (step.op() == "TopK" && step.output == 1);
  if (!gives_places || step.range(1) != nullptr) {
    return std::nullopt;
  }
  const Tensor& places = step.expected();
  const size_t axis = step.node.axis();
  const AxisSplit split = split_around(step.node.shape(0), axis, axis + 1);
  const int64_t lanes = split.outer * split.inner;
  const AxisSplit kept{split.outer, places.size() / std::max<int64_t>(lanes, 1), split.inner};
  Span span = Span::around(places);
  for (int64_t lane = 0; lane < lanes; ++lane) {
    const Ranks ranks(*step.range(0), split, lane);
    for (int64_t i = 0; i < kept.length; ++i) {
      if (const int64_t at = place_in(kept, lane, i); !ranks.is_certain(places.integer(at))) {
        span.cover(at, 0, static_cast<double>(split.length - 1));
      }
    }
  }
  return span;
}

}  // namespace opsweep
