#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/offsets.h"
#include "reference_ops/resampling.h"

namespace opsweep {
namespace {

enum class Weights { signed_values, magnitudes, with_zeros };

/// Adds the neighbours that a blend may read with a weight of 0: around a point that lies on a
/// pixel, and at the ends of a filter that is stretched or cut off.
void add_zero_weights(const NodeView& node, const Resizing& resizing, size_t axis,
                      std::vector<std::vector<Sample>>& points) {
  const ResizeAxis& geometry = resizing.axes[axis];
  const bool is_batch_or_channels = axis < 2 && resizing.axes.size() >= 4;
  if (is_batch_or_channels && geometry.unchanged()) {
    return;
  }
  const auto is_set = [&](const char* flag) { return node.has(flag) && node.integer(flag) != 0; };
  const bool ragged = (is_set("antialias") && geometry.scale() < 1) || is_set("exclude_outside");
  const int64_t reach = resizing.mode == "cubic" ? 2 : 1;
  for (std::vector<Sample>& samples : points) {
    if (samples.empty()) {
      continue;
    }
    const int64_t first = samples.front().index;
    const int64_t last = samples.back().index;
    for (int64_t step = 1; step <= reach && (first == last || ragged); ++step) {
      samples.push_back({std::max<int64_t>(first - step, 0), 0});
      samples.push_back({std::min(last + step, geometry.input - 1), 0});
    }
  }
}

/// Blends in binary64, the samples in row-major order. `nudges` has an entry for each axis.
class Resampler {
 public:
  Resampler(const NodeView& node, const std::vector<double>& nudges, Weights weights)
      : input_(node.data(0)), strides_(row_major_strides(input_.shape())), weights_(weights) {
    const Resizing resizing = resizing_of(node);
    extrapolation_ = resizing.extrapolation;
    for (size_t axis = 0; axis < resizing.axes.size(); ++axis) {
      samples_.push_back(samples_along(node, resizing, axis, nudges[axis]));
      if (weights == Weights::with_zeros) {
        add_zero_weights(node, resizing, axis, samples_.back());
      }
    }
  }

  /// Moves every weight along an axis away from zero.
  void enlarge_weights(size_t axis, double amount) {
    for (std::vector<Sample>& samples : samples_[axis]) {
      for (Sample& sample : samples) {
        sample.weight += std::copysign(amount, sample.weight);
      }
    }
  }

  double at(const std::vector<int64_t>& index) const {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      if (samples_[axis][index[axis]].empty()) {
        return weights_ == Weights::magnitudes ? 0 : extrapolation_;
      }
    }
    return blend(index, 0, 0, 1);
  }

  /// Where each element comes from, if each is a copy of one input.
  std::optional<std::vector<int64_t>> sources() const {
    const auto is_copy = [](const std::vector<Sample>& samples) {
      return samples.size() == 1 && samples[0].weight == 1;
    };
    std::vector<int64_t> offsets{0};
    for (size_t axis = 0; axis < samples_.size(); ++axis) {
      if (!std::ranges::all_of(samples_[axis], is_copy)) {
        return std::nullopt;
      }
      extend_offsets(offsets, std::ssize(samples_[axis]),
                     [&](int64_t i) { return samples_[axis][i][0].index * strides_[axis]; });
    }
    return offsets;
  }

 private:
  double blend(const std::vector<int64_t>& index, size_t axis, int64_t offset,
               double weight) const {
    if (axis == index.size()) {
      const double term = weight * input_.real(offset);
      return weights_ == Weights::magnitudes ? std::abs(term) : term;
    }
    double sum = -0.0;
    for (const Sample& sample : samples_[axis][index[axis]]) {
      sum += blend(index, axis + 1, offset + sample.index * strides_[axis], weight * sample.weight);
    }
    return sum;
  }

  const Tensor& input_;
  std::vector<int64_t> strides_;
  Weights weights_;
  double extrapolation_ = 0;
  std::vector<std::vector<std::vector<Sample>>> samples_;
};

void resize(const NodeView& node, Outputs out) {
  const Resampler resampler(node, std::vector<double>(node.rank(0)), Weights::signed_values);
  // The list of sources is larger than the output, so a huge one does without.
  constexpr int64_t most_listed = 1 << 24;
  if (const auto sources = out[0].size() <= most_listed ? resampler.sources() : std::nullopt) {
    const Tensor& input = node.data(0);
    for (int64_t i = 0; i < out[0].size(); ++i) {
      out[0].set_real(i, input.real((*sources)[i]));
    }
    return;
  }
  std::vector<int64_t> index(node.rank(0));
  for (int64_t i = 0; i < out[0].size(); ++i, advance(index, out[0].shape())) {
    out[0].set_real(i, resampler.at(index));
  }
}

/// Whether float32 computes an axis's coordinates without rounding.
bool has_exact_coordinates(const Resizing& resizing, const ResizeAxis& axis) {
  int exponent = 0;
  return axis.unchanged() || (axis.input == 1 && resizing.coordinates == "tf_crop_and_resize") ||
         (std::frexp(axis.scale(), &exponent) == 0.5 && resizing.coordinates != "align_corners" &&
          resizing.coordinates != "tf_crop_and_resize");
}

/// The standard does not say whether a pixel with a weight of 0 is read, and its reference reads
/// it. So a result is open where that would make a NaN of it.
void open_beside_non_finite(const NodeView& node, const Tensor& expected,
                            std::vector<double>& bounds) {
  if (std::ranges::all_of(node.data(0).reals(), [](double x) { return std::isfinite(x); })) {
    return;
  }
  std::vector<int64_t> index(node.rank(0));
  const Resampler reading_all(node, std::vector<double>(index.size()), Weights::with_zeros);
  for (int64_t i = 0; i < expected.size(); ++i, advance(index, expected.shape())) {
    if (!std::isnan(expected.real(i)) && std::isnan(reading_all.at(index))) {
      bounds[i] = INFINITY;
    }
  }
}

/// The error of a weight, however small that is. A linear blend may be a + t·(b − a), which rounds
/// the whole of a. A cubic weight is a difference of terms of up to 6: in float32 the standard's
/// polynomial is off by up to 10 ULPs of 1, unless the coordinate has only a few bits.
double weight_error(const Resizing& resizing, const ResizeAxis& axis, DType type) {
  if (resizing.mode == "cubic") {
    return has_exact_coordinates(resizing, axis) ? 0 : 10 * format_of(DType::float32).ulp(1);
  }
  return axis.unchanged() ? 0 : 2 * format_of(type).ulp(1);
}

void allow_for_weights(const NodeView& node, const Resampler& magnitudes, const Tensor& expected,
                       std::vector<double>& bounds) {
  const Resizing resizing = resizing_of(node);
  Resampler enlarged = magnitudes;
  for (size_t axis = 0; axis < resizing.axes.size(); ++axis) {
    enlarged.enlarge_weights(axis, weight_error(resizing, resizing.axes[axis], expected.dtype()));
  }
  std::vector<int64_t> index(node.rank(0));
  for (int64_t i = 0; i < expected.size(); ++i, advance(index, expected.shape())) {
    if (const double change = enlarged.at(index) - magnitudes.at(index); std::isfinite(change)) {
      bounds[i] += change;
    }
  }
}

/// Runtimes compute coordinates in float32. The bound is the change that an error of four such
/// ULPs of the axis's length can make, plus the rounding of a blend.
std::vector<double> resize_tolerance(const NodeView& node, const Tensor& expected) {
  const Resizing resizing = resizing_of(node);
  const bool blends = resizing.mode != "nearest";
  const FloatFormat format = format_of(expected.dtype());
  std::vector<double> bounds(expected.size());
  Shape directions;
  for (const ResizeAxis& axis : resizing.axes) {
    directions.push_back(has_exact_coordinates(resizing, axis) ? 1 : 3);
  }
  std::vector<int64_t> direction(directions.size());
  std::vector<int64_t> index(directions.size());
  while (advance(direction, directions)) {
    std::vector<double> nudges;
    for (const int64_t choice : direction) {
      nudges.push_back(std::array{0.0, 0x1p-22, -0x1p-22}[choice]);
    }
    const Resampler nudged(node, nudges, Weights::signed_values);
    for (int64_t i = 0; i < expected.size(); ++i, advance(index, expected.shape())) {
      bounds[i] = std::fmax(bounds[i], std::abs(nudged.at(index) - expected.real(i)));
    }
  }
  const Resampler magnitudes(node, std::vector<double>(index.size()), Weights::magnitudes);
  const double roundings = resizing.mode == "cubic" ? 32 : 8;
  for (int64_t i = 0; i < expected.size() && blends; ++i, advance(index, expected.shape())) {
    bounds[i] += roundings * format.ulp(magnitudes.at(index));
  }
  if (blends) {
    allow_for_weights(node, magnitudes, expected, bounds);
    open_beside_non_finite(node, expected, bounds);
  }
  return bounds;
}

const bool registered = float_kernels().add({
    {"Resize", {resize, resize_tolerance}},
    {"Upsample", {resize, resize_tolerance}},
});

}  // namespace
}  // namespace opsweep
