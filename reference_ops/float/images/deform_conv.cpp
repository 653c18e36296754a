// Each tap samples the input at a displaced point, and the samples then meet the weights as in a
// Conv. The result and each part of its bound are such sums, of other functions of the same two.

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "core/ops/window.h"
#include "reference_ops/float/likely_error.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// A linear blend of the pixels around a point. Those outside the image are zero.
class Blend {
 public:
  void move_to(const std::vector<double>& point, const Window& window) {
    corners_.assign(1, {0, 1});
    for (size_t axis = 0; axis < window.size(); ++axis) {
      const int64_t size = window[axis].input;
      // A NaN lies outside too.
      const double place = std::fmin(std::fmax(point[axis], -2), static_cast<double>(size) + 1);
      const double below = std::floor(place);
      std::swap(corners_, outer_);
      corners_.clear();
      for (const Corner& outer : outer_) {
        for (const int64_t step : {0, 1}) {
          if (const int64_t at = static_cast<int64_t>(below) + step; 0 <= at && at < size) {
            corners_.push_back({outer.offset * size + at,
                                outer.weight * (step == 0 ? 1 - (place - below) : place - below)});
          }
        }
      }
    }
  }

  double of(const double* plane) const {
    double sum = 0;
    for (const auto [offset, weight] : corners_) {
      sum += weight * plane[offset];
    }
    return sum;
  }

  double of_magnitudes(const double* plane) const {
    double sum = 0;
    for (const auto [offset, weight] : corners_) {
      sum += weight * std::abs(plane[offset]);
    }
    return sum;
  }

 private:
  struct Corner {
    int64_t offset;
    double weight;
  };

  std::vector<Corner> corners_;
  std::vector<Corner> outer_;
};

/// What a tap reads in one channel, after its mask.
struct DeformedSample {
  double value = 0;
  /// The same of the pixels' magnitudes.
  double magnitude = 0;
  /// What the rounding of the point's coordinates may change.
  double drift = 0;
};

class DeformedTaps {
 public:
  enum class Detail : uint8_t { values, errors };

  DeformedTaps(const NodeView& node, Detail detail)
      : node_(node),
        detail_(detail),
        window_(window_of(node)),
        kernel_(along(window_, &WindowAxis::kernel)),
        outputs_(along(window_, &WindowAxis::output)),
        input_(node.data(0).reals()),
        channels_(node.shape(0)[1]),
        offset_groups_(node.integer("offset_group")),
        taps_(element_count(kernel_)),
        pixels_(element_count(outputs_)),
        plane_(element_count(along(window_, &WindowAxis::input))),
        roundoff_(format_of(node.input(0).dtype).ulp(1) / 2),
        point_(window_.size()),
        doubts_(window_.size()),
        samples_(channels_ * taps_) {
    for (const double x : input_) {
      largest_ = std::fmax(largest_, std::abs(x));
    }
  }

  /// For each output, Σ of_weight(w)·of_sample(s) by channel and then by tap.
  template <class OfWeight, class OfSample>
  std::vector<double> sums(OfWeight of_weight, OfSample of_sample) {
    const Tensor& weights = node_.data(1);
    const int64_t filters = weights.shape()[0];
    const int64_t terms = weights.shape()[1] * taps_;
    const int64_t group_filters = filters / node_.integer("group");
    // With the filters innermost, their sums advance side by side.
    std::vector<double> factors(weights.size());
    for (int64_t i = 0; i < weights.size(); ++i) {
      factors[i % terms * filters + i / terms] = of_weight(weights.real(i));
    }
    std::vector<double> results(node_.output().elements());
    std::vector<double> totals;
    for (int64_t at = 0; at < node_.shape(0)[0] * pixels_ && filters > 0; ++at) {
      take_samples(at / pixels_, at % pixels_);
      totals.assign(filters, 0);
      for (int64_t i = 0; i < std::ssize(samples_); ++i) {
        const double sample = of_sample(samples_[i]);
        const double* row = &factors[i % terms * filters];
        const int64_t first = i / terms * group_filters;
        for (int64_t filter = first; filter < first + group_filters; ++filter) {
          totals[filter] += row[filter] * sample;
        }
      }
      for (int64_t filter = 0; filter < filters; ++filter) {
        results[(at / pixels_ * filters + filter) * pixels_ + at % pixels_] = totals[filter];
      }
    }
    return results;
  }

  double bias_at(int64_t output) const {
    return node_.has_input(3) ? node_.data(3).real(output / pixels_ % node_.shape(1)[0]) : 0;
  }

 private:
  void take_samples(int64_t image, int64_t pixel) {
    const std::vector<int64_t> position = unravel(pixel, outputs_);
    const int64_t axes = std::ssize(window_);
    const int64_t sharing = channels_ / offset_groups_;
    std::vector<int64_t> tap(axes);
    for (int64_t i = 0; i < offset_groups_ * taps_ && sharing > 0; ++i, advance(tap, kernel_)) {
      const int64_t row = image * offset_groups_ * taps_ + i;
      for (int64_t axis = 0; axis < axes; ++axis) {
        const auto start = static_cast<double>(window_[axis].source(position[axis], tap[axis]));
        const double offset = node_.data(2).real((row * axes + axis) * pixels_ + pixel);
        point_[axis] = start + offset;
        // The start and the sum are rounded, and so are the two weights of the fraction.
        doubts_[axis] = 2 * roundoff_ * (std::abs(start) + std::abs(offset) + 1);
      }
      const double mask = node_.has_input(4) ? node_.data(4).real(row * pixels_ + pixel) : 1;
      const int64_t channel = i / taps_ * sharing;
      sample_channels(input_.data() + (image * channels_ + channel) * plane_, sharing, mask,
                      &samples_[channel * taps_ + i % taps_]);
    }
  }

  /// Of `count` planes at the current point, into every `taps_`th sample from `first`.
  void sample_channels(const double* planes, int64_t count, double mask, DeformedSample* first) {
    blend_.move_to(point_, window_);
    for (int64_t c = 0; c < count; ++c) {
      first[c * taps_] = {mask * blend_.of(planes + c * plane_)};
    }
    if (detail_ == Detail::values) {
      return;
    }
    for (int64_t c = 0; c < count; ++c) {
      first[c * taps_].magnitude = std::abs(mask) * blend_.of_magnitudes(planes + c * plane_);
    }
    for (size_t axis = 0; axis < window_.size(); ++axis) {
      const double place = point_[axis];
      const double doubt = doubts_[axis];
      point_[axis] = place - doubt;
      blend_.move_to(point_, window_);
      point_[axis] = place + doubt;
      other_blend_.move_to(point_, window_);
      point_[axis] = place;
      // Within half a pixel the two ends show the largest change. Beyond, any pixel may be read.
      const auto size = static_cast<double>(window_[axis].input);
      const bool is_lost = !(doubt <= 0.5 || place + doubt <= -1 || place - doubt >= size);
      for (int64_t c = 0; c < count; ++c) {
        DeformedSample& sample = first[c * taps_];
        const double down = std::abs(mask * blend_.of(planes + c * plane_) - sample.value);
        const double up = std::abs(mask * other_blend_.of(planes + c * plane_) - sample.value);
        const double change = std::isnan(down + up) ? INFINITY : std::max(down, up);
        sample.drift += is_lost ? 2 * std::abs(mask) * largest_ : change;
      }
    }
  }

  const NodeView& node_;
  Detail detail_;
  Window window_;
  Shape kernel_;
  Shape outputs_;
  std::vector<double> input_;
  int64_t channels_;
  int64_t offset_groups_;
  int64_t taps_;
  int64_t pixels_;
  int64_t plane_;
  double roundoff_;
  double largest_ = 0;
  std::vector<double> point_;
  std::vector<double> doubts_;
  Blend blend_;
  Blend other_blend_;
  /// Those of one output pixel, by channel and then by tap.
  std::vector<DeformedSample> samples_;
};

void deform_conv(const NodeView& node, Outputs out) {
  DeformedTaps taps(node, DeformedTaps::Detail::values);
  const std::vector<double> sums =
      taps.sums([](double w) { return w; }, [](const DeformedSample& s) { return s.value; });
  for (int64_t i = 0; i < out[0].size(); ++i) {
    out[0].set_real(i, sums[i] + taps.bias_at(i));
  }
}

/// A blend adds up its corners, each times a weight for each axis, and then meets the mask.
double sample_error(const NodeView& node, const DeformedSample& sample) {
  const int64_t axes = node.rank(0) - 2;
  const FloatFormat format = format_of(node.input(0).dtype);
  const double roundings = std::ldexp(1.0, static_cast<int>(axes)) + static_cast<double>(axes);
  return sample.drift + roundings * (format.ulp(1) / 2 * sample.magnitude + format.ulp(0));
}

/// A sum over a pixel that is not finite is open, since its weight may or may not be zero. So is
/// one that may overflow on the way.
std::vector<double> deform_conv_tolerance(const NodeView& node, const Tensor& expected) {
  const FloatFormat format = format_of(expected.dtype());
  const int64_t terms = node.op().terms(node) + 1;
  const auto magnitude = [](double w) { return std::abs(w); };
  DeformedTaps taps(node, DeformedTaps::Detail::errors);
  const std::vector<double> magnitudes =
      taps.sums(magnitude, [](const DeformedSample& s) { return s.magnitude; });
  std::vector<double> bounds =
      taps.sums(magnitude, [&](const DeformedSample& s) { return sample_error(node, s); });
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double total = magnitudes[i] + std::abs(taps.bias_at(i));
    const double own = summation_error(expected.dtype(), terms) * total +
                       static_cast<double>(terms) * format.ulp(0);
    const bool is_open = !(total + bounds[i] <= format.largest());
    bounds[i] = is_open ? INFINITY : bounds[i] + own + format.ulp(expected.real(i));
  }
  return bounds;
}

/// The samples' errors add in squares, beside the likely error of the sum.
std::vector<double> likely_deform_conv_error(const NodeView& node, size_t /*output*/,
                                             const Tensor& expected) {
  constexpr double deviations = 4;
  const auto squared = [](double x) { return x * x; };
  DeformedTaps taps(node, DeformedTaps::Detail::errors);
  const std::vector<double> squares =
      taps.sums(squared, [&](const DeformedSample& s) { return squared(s.value); });
  const std::vector<double> inherited =
      taps.sums(squared, [&](const DeformedSample& s) { return squared(sample_error(node, s)); });
  const auto count = static_cast<double>(node.op().terms(node) + 1);
  std::vector<double> errors(expected.size());
  for (int64_t i = 0; i < expected.size(); ++i) {
    const Terms terms{count, expected.real(i), squares[i] + squared(taps.bias_at(i))};
    errors[i] = std::sqrt(inherited[i] + terms.squared_error(expected.dtype(), deviations)) +
                format_of(expected.dtype()).ulp(terms.sum);
  }
  return errors;
}

const bool registered = float_kernels().add({{"DeformConv",
                                              {.run = deform_conv,
                                               .tolerance = deform_conv_tolerance,
                                               .likely_error = likely_deform_conv_error}}});

}  // namespace
}  // namespace opsweep
