#include <algorithm>
#include <array>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/resampling.h"

namespace opsweep {
namespace {

/// Keeps the work that one region can ask for, and its indices, within reason.
constexpr double farthest_corner = 1 << 20;

double corner(const NodeView& node, int64_t offset) {
  const double value = node.data(1).real(offset) * node.real("spatial_scale");
  node.require(std::abs(value) <= farthest_corner, "a region's corner, {}, is out of range", value);
  return value;
}

int64_t first_plane(const NodeView& node, int64_t image) {
  node.require(0 <= image && image < node.shape(0)[0], "a region is in image {} of {}", image,
               node.shape(0)[0]);
  return image * node.shape(0)[1];
}

/// The two neighbours of a sampling point along one axis.
using Neighbours = std::array<Sample, 2>;

/// A point up to a pixel outside the image takes the edge's value, and one beyond that gives 0.
Neighbours neighbours_of(double place, int64_t size) {
  if (place < -1 || place > static_cast<double>(size)) {
    return {};
  }
  place = std::clamp(place, 0.0, static_cast<double>(size - 1));
  const auto low = static_cast<int64_t>(place);
  const double fraction = place - static_cast<double>(low);
  return {{{low, 1 - fraction}, {std::min(low + 1, size - 1), fraction}}};
}

/// Each bin's sampling points along axis 0 (height) or 1, moved by `nudge` of their reach.
std::vector<std::vector<Neighbours>> bins_along(const NodeView& node, int64_t region, size_t axis,
                                                double nudge) {
  const bool centred =
      node.opset() >= 16 && node.text("coordinate_transformation_mode") == "half_pixel";
  const double start = corner(node, 4 * region + 1 - axis);
  const double length = corner(node, 4 * region + 3 - axis) - start;
  const int64_t count = node.output().shape[2 + axis];
  const double bin = (centred ? length : std::max(length, 1.0)) / static_cast<double>(count);
  const int64_t ratio = node.integer("sampling_ratio");
  const double points = ratio > 0 ? static_cast<double>(ratio) : std::ceil(bin);
  const double first =
      start - (centred ? 0.5 : 0) + nudge * (std::abs(start) + std::abs(length) + 1);
  const int64_t size = node.shape(0)[2 + axis];
  std::vector<std::vector<Neighbours>> bins(count);
  for (int64_t i = 0; i < count && size > 0; ++i) {
    for (int64_t point = 0; point < static_cast<int64_t>(points); ++point) {
      const double within = (static_cast<double>(point) + 0.5) * bin / points;
      bins[i].push_back(neighbours_of(first + static_cast<double>(i) * bin + within, size));
    }
  }
  return bins;
}

struct Pooled {
  double value = 0;
  double magnitude = 0;
  int64_t terms = 0;
};

bool is_outside(const Neighbours& point) { return point[0].weight == 0 && point[1].weight == 0; }

/// The standard's maximum runs over the weighted neighbours, not over their blends.
Pooled pool_bin(const Tensor& input, int64_t plane, const std::vector<Neighbours>& rows,
                const std::vector<Neighbours>& columns, bool average) {
  const Shape& shape = input.shape();
  Pooled pooled;
  for (const Neighbours& row : rows) {
    for (const Neighbours& column : columns) {
      for (size_t i = 0; i < 4; ++i) {
        const Sample& y = row.at(i / 2);
        const Sample& x = column.at(i % 2);
        const double term =
            y.weight * x.weight * input.real((plane * shape[2] + y.index) * shape[3] + x.index);
        pooled.value = average            ? pooled.value + term
                       : pooled.terms > 0 ? std::max(pooled.value, term)
                                          : term;
        pooled.magnitude += std::abs(term);
        ++pooled.terms;
      }
      // For a point outside, ONNX's reference reads the plane's first pixel with a weight of 0.
      if (is_outside(row) || is_outside(column)) {
        pooled.magnitude += 0 * input.real(plane * shape[2] * shape[3]);
      }
    }
  }
  const double points = average && pooled.terms > 0 ? static_cast<double>(pooled.terms) / 4 : 1;
  return {pooled.value / points, pooled.magnitude / points, average ? pooled.terms : 1};
}

void align(const NodeView& node, std::array<double, 2> nudges,
           const std::function<void(int64_t, const Pooled&)>& visit) {
  const Tensor& input = node.data(0);
  const bool average = node.text("mode") == "avg";
  for (int64_t region = 0, written = 0; region < node.shape(1)[0]; ++region) {
    const auto rows = bins_along(node, region, 0, nudges[0]);
    const auto columns = bins_along(node, region, 1, nudges[1]);
    const int64_t first = first_plane(node, node.data(2).integer(region));
    for (int64_t plane = first; plane < first + input.shape()[1]; ++plane) {
      for (const auto& row : rows) {
        for (const auto& column : columns) {
          visit(written++, pool_bin(input, plane, row, column, average));
        }
      }
    }
  }
}

void roi_align(const NodeView& node, Outputs out) {
  align(node, {}, [&](int64_t i, const Pooled& bin) { out[0].set_real(i, bin.value); });
}

/// A sum's error, and what four ULPs in the sampling points can change. Each point has an error of
/// its own, so moving them together shows too little: the first term allows for that.
std::vector<double> roi_align_tolerance(const NodeView& node, const Tensor& expected) {
  const FloatFormat format = format_of(expected.dtype());
  const double reach = static_cast<double>(std::max(node.shape(0)[2], node.shape(0)[3]));
  std::vector<double> bounds(expected.size());
  const auto allow_roundings = [&](int64_t i, const Pooled& bin) {
    const double roundings = summation_roundings(bin.terms) + 4 + 4 * reach;
    bounds[i] =
        std::isfinite(bin.magnitude)
            ? std::max(bounds[i], roundings * (format.ulp(1) / 2 * bin.magnitude + format.ulp(0)))
            : INFINITY;
  };
  align(node, {}, allow_roundings);
  std::vector<double> changes(expected.size());
  const double nudge = 2 * format.ulp(1);
  for (const double along_y : {-nudge, nudge}) {
    for (const double along_x : {-nudge, nudge}) {
      align(node, {along_y, along_x}, [&](int64_t i, const Pooled& bin) {
        // A point that crosses the image's edge brings terms, and so roundings, of its own.
        allow_roundings(i, bin);
        changes[i] = std::fmax(changes[i], std::abs(bin.value - expected.real(i)));
      });
    }
  }
  std::ranges::transform(bounds, changes, bounds.begin(), std::plus());
  return bounds;
}

/// The pixels [first, last) of a bin, found in float32 as Caffe's ROIPooling does.
std::pair<int64_t, int64_t> pixels_of(const NodeView& node, int64_t region, size_t axis,
                                      int64_t bin) {
  const auto rounded = [&](int64_t column) {
    return std::llround(static_cast<float>(corner(node, 5 * region + column - axis)));
  };
  const int64_t start = rounded(2);
  const float length = static_cast<float>(std::max<int64_t>(rounded(4) - start + 1, 1)) /
                       static_cast<float>(node.output().shape[2 + axis]);
  const auto pixel = [&](float offset) {
    return std::clamp<int64_t>(start + static_cast<int64_t>(offset), 0, node.shape(0)[2 + axis]);
  };
  return {pixel(std::floor(static_cast<float>(bin) * length)),
          pixel(std::ceil(static_cast<float>(bin + 1) * length))};
}

/// A bin with no pixel gives 0, and a NaN wins.
void max_roi_pool(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const Shape& image = input.shape();
  const int64_t columns = out[0].shape()[3];
  const int64_t bins = out[0].shape()[2] * columns;
  for (int64_t i = 0; i < out[0].shape()[0] * bins; ++i) {
    const int64_t region = i / bins;
    const auto [top, bottom] = pixels_of(node, region, 0, i % bins / columns);
    const auto [left, right] = pixels_of(node, region, 1, i % columns);
    const int64_t first = first_plane(node, node.data(1).integer(5 * region));
    for (int64_t channel = 0; channel < image[1]; ++channel) {
      double largest = top < bottom && left < right ? -INFINITY : 0;
      for (int64_t y = top; y < bottom; ++y) {
        for (int64_t x = left; x < right && !std::isnan(largest); ++x) {
          const double value = input.real(((first + channel) * image[2] + y) * image[3] + x);
          largest = value <= largest ? largest : value;
        }
      }
      out[0].set_real((region * image[1] + channel) * bins + i % bins, largest);
    }
  }
}

const bool registered = float_kernels().add({
    {"MaxRoiPool", {max_roi_pool, exact_but_for_nan}},
    {"RoiAlign", {roi_align, roi_align_tolerance}},
});

}  // namespace
}  // namespace opsweep
