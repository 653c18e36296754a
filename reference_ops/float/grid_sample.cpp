#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "core/ops/operands.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/resampling.h"

namespace opsweep {
namespace {

/// What border padding moves into the image. Only a cubic blend tells the two apart.
enum class Clamped { each_pixel, outer_point_too };

/// Blends in binary64, the samples in row-major order.
class GridSampler {
 public:
  explicit GridSampler(const NodeView& node, Clamped clamped = Clamped::each_pixel)
      : input_(node.data(0)),
        grid_(node.data(1)),
        sizes_(input_.shape().begin() + 2, input_.shape().end()),
        plane_(element_count(sizes_)),
        points_(element_count(grid_.shape(), 1, node.rank(1) - 1)),
        nearest_(node.text("mode") == "nearest"),
        cubic_(node.text("mode").ends_with("cubic")),
        padding_(node.text("padding_mode")),
        aligned_(flag_of(node, "align_corners")),
        clamped_(clamped) {}

  size_t axes() const { return sizes_.size(); }
  bool clamping_matters() const { return cubic_ && padding_ == "border"; }
  /// How many ULPs of Σ|x·w| a blend may lose.
  double roundings() const { return nearest_ ? 0 : 4 * static_cast<double>(axes()); }

  /// Calls `visit(output offset, blend, magnitude)` for each element. The coordinates along axis
  /// `nudged` are first moved by the error that they may have, in `direction`.
  template <class Visit>
  void sample(size_t nudged, int direction, Visit visit) const {
    const int64_t channels = input_.shape()[1];
    for (int64_t point = 0; point < input_.shape()[0] * points_; ++point) {
      const std::vector<Sample> samples = samples_at(point, nudged, direction);
      for (int64_t plane = point / points_ * channels, c = 0; c < channels; ++plane, ++c) {
        double sum = samples.empty() ? 0.0 : -0.0;
        double magnitude = 0;
        for (const auto [offset, weight] : samples) {
          const double value = input_.real(plane * plane_ + offset);
          sum += weight * value;
          // A cubic weight is a difference of terms above 1, however small it is.
          magnitude += std::abs(cubic_ ? 2 * value : weight * value);
        }
        visit(plane * points_ + point % points_, sum, magnitude);
      }
    }
  }

 private:
  std::vector<Sample> samples_at(int64_t point, size_t nudged, int direction) const {
    std::vector<Sample> samples{{0, 1}};
    for (size_t axis = 0; axis < axes(); ++axis) {
      // The grid lists the innermost axis first.
      const double place = grid_.real((point + 1) * axes() - 1 - axis);
      const auto size = static_cast<double>(sizes_[axis]);
      const double coordinate =
          (aligned_ ? (place + 1) / 2 * (size - 1) : ((place + 1) * size - 1) / 2) +
          (axis == nudged ? direction * coordinate_error(place, size) : 0);
      std::vector<Sample> extended;
      const std::vector<Sample> along_axis = taps(coordinate, sizes_[axis]);
      for (const Sample& outer : samples) {
        for (const Sample& tap : along_axis) {
          extended.push_back({outer.index * sizes_[axis] + tap.index, outer.weight * tap.weight});
        }
      }
      samples = std::move(extended);
    }
    return samples;
  }

  /// Four roundings in the grid's type, or none if that holds every step exactly.
  double coordinate_error(double place, double size) const {
    const double error = 2 * format_of(grid_.dtype()).ulp(1) * size * (std::abs(place) + 1) / 2;
    return std::fmod(place, 0x1p-2) == 0 && error < 0x1p-4 ? 0 : error;
  }

  /// Without those that fall on zero padding. A NaN coordinate lies far outside.
  std::vector<Sample> taps(double coordinate, int64_t size) const {
    coordinate = std::fmin(std::fmax(coordinate, -0x1p52), 0x1p52);
    const auto last = static_cast<double>(size - 1);
    const double margin = aligned_ ? 0 : 0.5;
    if (clamped_ == Clamped::outer_point_too &&
        (coordinate < -margin || coordinate > last + margin)) {
      coordinate = coordinate < 0 ? 0 : last;
    }
    const int64_t count = nearest_ ? 1 : cubic_ ? 4 : 2;
    const auto first = static_cast<int64_t>(nearest_ ? std::nearbyint(coordinate)
                                                     : std::floor(coordinate) - (cubic_ ? 1 : 0));
    std::vector<Sample> samples;
    for (int64_t i = first; i < first + count && size > 0; ++i) {
      const double distance = std::abs(static_cast<double>(i) - coordinate);
      const double weight = nearest_ ? 1 : cubic_ ? cubic_weight(distance, -0.75) : 1 - distance;
      const int64_t index =
          padding_ == "reflection"
              ? reflected(i, size, aligned_ ? Mirror::on_last_element : Mirror::past_last_element)
              : std::clamp<int64_t>(i, 0, size - 1);
      if (index == i || padding_ != "zeros") {
        samples.push_back({index, weight});
      }
    }
    return samples;
  }

  const Tensor& input_;
  const Tensor& grid_;
  Shape sizes_;
  int64_t plane_;
  int64_t points_;
  bool nearest_;
  bool cubic_;
  std::string padding_;
  bool aligned_;
  Clamped clamped_;
};

void grid_sample(const NodeView& node, Outputs out) {
  GridSampler(node).sample(0, 0, [&](int64_t i, double sum, double) { out[0].set_real(i, sum); });
}

struct BoundedSamples {
  std::vector<double> exact;
  std::vector<double> bounds;
};

/// What each coordinate's error can change, plus the rounding of a blend. A blend of values that
/// are not finite is open, since a weight may or may not be zero.
BoundedSamples bounded_samples(const GridSampler& sampler, const Tensor& expected) {
  const FloatFormat format = format_of(expected.dtype());
  std::vector<double> exact(expected.size());
  std::vector<double> bounds(expected.size());
  sampler.sample(0, 0, [&](int64_t i, double sum, double magnitude) {
    exact[i] = sum;
    if (sampler.roundings() > 0) {
      bounds[i] = std::isfinite(magnitude) ? sampler.roundings() * format.ulp(magnitude) : INFINITY;
    }
  });
  for (size_t axis = 0; axis < sampler.axes(); ++axis) {
    std::vector<double> changes(expected.size());
    for (const int direction : {-1, 1}) {
      sampler.sample(axis, direction, [&](int64_t i, double sum, double) {
        const bool appears = std::isnan(sum) != std::isnan(exact[i]);
        changes[i] = appears ? INFINITY : std::fmax(changes[i], std::abs(sum - exact[i]));
      });
    }
    std::ranges::transform(bounds, changes, bounds.begin(), std::plus());
  }
  return {std::move(exact), std::move(bounds)};
}

/// For a point outside the image, ONNX Runtime clamps each pixel of a cubic blend. The
/// standard's text and `onnx.reference` give the border's value. Both pass.
std::vector<double> grid_sample_tolerance(const NodeView& node, const Tensor& expected) {
  const GridSampler sampler(node);
  auto [exact, bounds] = bounded_samples(sampler, expected);
  if (sampler.clamping_matters()) {
    const auto other = bounded_samples(GridSampler(node, Clamped::outer_point_too), expected);
    for (size_t i = 0; i < bounds.size(); ++i) {
      bounds[i] = std::fmax(bounds[i], std::abs(other.exact[i] - exact[i]) + other.bounds[i]);
    }
  }
  return bounds;
}

const bool registered = float_kernels().add({{"GridSample", {grid_sample, grid_sample_tolerance}}});

}  // namespace
}  // namespace opsweep
