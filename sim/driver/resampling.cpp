#include "sim/driver/resampling.h"

#include <algorithm>
#include <cmath>

namespace opsweep::sim {
namespace {

/// The source coordinate of output i is (offset + i × step) / denominator.
struct Progression {
  double offset;
  double step;
  double denominator;
};

Progression progression_of(const std::string& mode, const ResizeAxis& axis) {
  const double up = axis.scale_numerator;
  const double down = axis.scale_denominator;
  const auto last_input = static_cast<double>(axis.input - 1);
  const auto last_output = static_cast<double>(axis.output - 1);
  const Progression centres{(down - up) / 2, down, up};
  const auto between = [&](double first, double last, double if_single) {
    return last_output == 0 ? Progression{if_single, 0, 1}
                            : Progression{first * last_output, last - first, last_output};
  };
  const double roi_first = static_cast<float>(axis.roi_begin * last_input);
  const double roi_last = static_cast<float>(axis.roi_end * last_input);
  const double surplus = (last_input + 1) * up - (last_output + 1) * down;
  const std::map<std::string_view, Progression> modes{
      {"asymmetric", {0, down, up}},
      {"half_pixel", centres},
      {"half_pixel_symmetric", {centres.offset + surplus / 2, down, up}},
      {"pytorch_half_pixel", last_output == 0 ? Progression{0, 0, 1} : centres},
      {"tf_half_pixel_for_nn", {down / 2, down, up}},
      {"align_corners", between(0, last_input, 0)},
      {"tf_crop_and_resize", between(roi_first, roi_last, (roi_first + roi_last) / 2)},
  };
  return modes.at(mode);
}

}  // namespace

std::vector<std::optional<double>> source_coordinates(const Resizing& resizing,
                                                      const ResizeAxis& axis) {
  const Progression line = progression_of(resizing.coordinates, axis);
  const bool crops = resizing.coordinates == "tf_crop_and_resize";
  std::vector<std::optional<double>> coordinates(axis.output);
  for (size_t i = 0; i < coordinates.size(); ++i) {
    const double at = (line.offset + static_cast<double>(i) * line.step) / line.denominator;
    if (!crops || (0 <= at && at <= static_cast<double>(axis.input - 1))) {
      coordinates[i] = at;
    }
  }
  return coordinates;
}

std::vector<ResizeSource> sources_along(const Resizing& resizing, const ResizeAxis& axis) {
  const auto coordinates = source_coordinates(resizing, axis);
  const auto last = static_cast<double>(axis.input - 1);
  const auto index = [&](double at) { return static_cast<int64_t>(std::clamp(at, 0.0, last)); };
  std::vector<ResizeSource> sources(axis.output);
  for (size_t i = 0; i < sources.size(); ++i) {
    const double at = coordinates[i].value_or(0);
    const double below = std::floor(at);
    const double fraction = at - below;
    if (!coordinates[i]) {
      sources[i].first = -1;
    } else if (resizing.mode == "linear") {
      sources[i] = {index(below), index(below + 1), fraction};
    } else {
      const bool up = (resizing.nearest == "ceil" && fraction > 0) ||
                      (resizing.nearest == "round_prefer_floor" && fraction > 0.5) ||
                      (resizing.nearest == "round_prefer_ceil" && fraction >= 0.5);
      sources[i].first = sources[i].second = index(up ? below + 1 : below);
    }
  }
  return sources;
}

}  // namespace opsweep::sim
