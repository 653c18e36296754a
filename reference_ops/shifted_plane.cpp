#include "reference_ops/shifted_plane.h"

#include <algorithm>

#include "reference_ops/offsets.h"

namespace opsweep {
namespace {

/// Beyond this a plane leaves the caches, and gathering needs less memory.
constexpr double most_cells = 1 << 22;

}  // namespace

std::optional<ShiftedPlane> ShiftedPlane::of_depthwise(const NodeView& convolution) {
  if (convolution.shape(1)[1] != 1 || convolution.integer("group") == 1) {
    return std::nullopt;
  }
  const Window window = window_of(convolution);
  Shape phase_shape;
  double cells = 1;
  double places = 1;
  double outputs = 1;
  double taps = 1;
  for (const WindowAxis& axis : window) {
    phase_shape.push_back(axis.output + (axis.span() - 1) / axis.stride);
    cells *= static_cast<double>(phase_shape.back()) * static_cast<double>(axis.stride);
    places *= static_cast<double>(phase_shape.back());
    outputs *= static_cast<double>(axis.output);
    taps *= static_cast<double>(axis.kernel);
  }
  constexpr double most_places_for_an_output = 4;
  if (outputs * taps == 0 || cells > std::min(most_cells, outputs * taps) ||
      places > most_places_for_an_output * outputs) {
    return std::nullopt;
  }
  return ShiftedPlane(window, phase_shape);
}

ShiftedPlane::ShiftedPlane(const Window& window, const Shape& phase_shape)
    : input_count_(element_count(along(window, &WindowAxis::input))),
      cell_count_(element_count(phase_shape) * element_count(along(window, &WindowAxis::stride))),
      stride_(window.back().stride),
      line_length_(window.back().output),
      shifts_{0},
      line_places_{0} {
  const std::vector<int64_t> pitches = row_major_strides(phase_shape);
  const std::vector<int64_t> phase_pitches = row_major_strides(along(window, &WindowAxis::stride));
  const std::vector<int64_t> input_pitches = row_major_strides(along(window, &WindowAxis::input));
  const auto cell_at = [&](size_t axis, int64_t padded) {
    const int64_t stride = window[axis].stride;
    return padded % stride * phase_pitches[axis] * element_count(phase_shape) +
           padded / stride * pitches[axis];
  };
  // The last inputs may lie beyond every window.
  const auto inputs_read = [&](size_t axis) {
    return std::clamp<int64_t>(phase_shape[axis] * window[axis].stride - window[axis].pad_begin, 0,
                               window[axis].input);
  };

  const size_t last = window.size() - 1;
  std::vector<int64_t> line_cells{0};
  std::vector<int64_t> line_sources{0};
  for (size_t axis = 0; axis <= last; ++axis) {
    const WindowAxis& own = window[axis];
    extend_offsets(shifts_, own.kernel, [&](int64_t i) { return cell_at(axis, i * own.dilation); });
    if (axis < last) {
      extend_offsets(line_places_, own.output, [&](int64_t i) { return i * pitches[axis]; });
      extend_offsets(line_cells, inputs_read(axis),
                     [&](int64_t i) { return cell_at(axis, i + own.pad_begin); });
      extend_offsets(line_sources, inputs_read(axis),
                     [&](int64_t i) { return i * input_pitches[axis]; });
    }
  }
  for (size_t line = 0; line < line_cells.size(); ++line) {
    for (int64_t first = 0; first < std::min(stride_, inputs_read(last)); ++first) {
      runs_.push_back({line_cells[line] + cell_at(last, first + window[last].pad_begin),
                       line_sources[line] + first, ceil_div(inputs_read(last) - first, stride_)});
    }
  }
}

}  // namespace opsweep
