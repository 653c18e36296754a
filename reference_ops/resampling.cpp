#include "reference_ops/resampling.h"

#include <algorithm>
#include <cmath>

namespace opsweep {
namespace {

/// Each formula divides once and last, so a coordinate that lies on a tie is exact.
double source_coordinate(const std::string& mode, const ResizeAxis& axis, double position) {
  const auto input = static_cast<double>(axis.input);
  const auto output = static_cast<double>(axis.output);
  const double up = axis.scale_numerator;
  const double down = axis.scale_denominator;
  if (mode == "asymmetric") {
    return position * down / up;
  }
  if (mode == "tf_half_pixel_for_nn") {
    return (position + 0.5) * down / up;
  }
  if (mode == "align_corners") {
    return output == 1 ? 0 : position * (input - 1) / (output - 1);
  }
  if (mode == "tf_crop_and_resize") {
    const double begin = static_cast<float>(axis.roi_begin * (input - 1));
    const double end = static_cast<float>(axis.roi_end * (input - 1));
    return output == 1 ? (begin + end) / 2
                       : (begin * (output - 1) + position * (end - begin)) / (output - 1);
  }
  if (mode == "pytorch_half_pixel" && output == 1) {
    return 0;
  }
  const double centring = mode == "half_pixel_symmetric" ? (input * up - output * down) / 2 : 0;
  return (centring + (position + 0.5) * down - 0.5 * up) / up;
}

double nearest_position(const std::string& mode, double coordinate) {
  if (mode == "floor") {
    return std::floor(coordinate);
  }
  if (mode == "ceil") {
    return std::ceil(coordinate);
  }
  return mode == "round_prefer_ceil" ? std::floor(coordinate + 0.5) : std::ceil(coordinate - 0.5);
}

std::vector<Sample> blend(const NodeView& node, bool cubic, const ResizeAxis& axis,
                          double coordinate) {
  const auto is_set = [&](const char* flag) { return node.has(flag) && node.integer(flag) != 0; };
  const double squeeze = is_set("antialias") ? std::min(axis.scale(), 1.0) : 1;
  const double reach = (cubic ? 2 : 1) / squeeze;
  const bool exclude_outside = is_set("exclude_outside");
  std::vector<Sample> samples;
  double total = 0;
  for (auto i = static_cast<int64_t>(std::floor(coordinate - reach)) + 1;
       static_cast<double>(i) < coordinate + reach; ++i) {
    const double distance = std::abs(static_cast<double>(i) - coordinate) * squeeze;
    const double weight = cubic ? cubic_weight(distance, node.real("cubic_coeff_a")) : 1 - distance;
    const int64_t index = std::clamp<int64_t>(i, 0, axis.input - 1);
    if (weight != 0 && (index == i || !exclude_outside)) {
      samples.push_back({index, weight});
      total += weight;
    }
  }
  if (exclude_outside || squeeze < 1) {
    for (Sample& sample : samples) {
      sample.weight /= total;
    }
  }
  return samples;
}

}  // namespace

double cubic_weight(double distance, double a) {
  const double d = distance;
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
}

int64_t reflected(int64_t position, int64_t size, Mirror mirror) {
  const int64_t repeats = mirror == Mirror::past_last_element ? 1 : 0;
  const int64_t period = std::max<int64_t>(2 * (size - 1 + repeats), 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - repeats - phase;
}

std::vector<std::vector<Sample>> samples_along(const NodeView& node, const Resizing& resizing,
                                               size_t axis, double nudge) {
  const ResizeAxis& geometry = resizing.axes[axis];
  const auto last = static_cast<double>(geometry.input - 1);
  std::vector<std::vector<Sample>> samples(geometry.output);
  for (int64_t position = 0; position < geometry.output; ++position) {
    if (geometry.unchanged() && resizing.coordinates != "tf_half_pixel_for_nn") {
      samples[position] = {{position, 1}};
      continue;
    }
    const double coordinate =
        source_coordinate(resizing.coordinates, geometry, static_cast<double>(position)) +
        nudge * (last + 1);
    if (resizing.coordinates == "tf_crop_and_resize" && (coordinate < 0 || coordinate > last)) {
      continue;
    }
    if (resizing.mode == "nearest") {
      const double nearest = std::clamp(nearest_position(resizing.nearest, coordinate), 0.0, last);
      samples[position] = {{static_cast<int64_t>(nearest), 1}};
    } else {
      samples[position] = blend(node, resizing.mode == "cubic", geometry, coordinate);
    }
  }
  return samples;
}

}  // namespace opsweep
