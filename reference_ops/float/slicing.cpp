#include "core/ops/slicing.h"

#include <algorithm>

#include "core/ops/operands.h"
#include "reference_ops/float/copying.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/resampling.h"

namespace opsweep {
namespace {

constexpr int64_t no_source = -1;

/// Copies to each output index the input element whose position along every axis is
/// `source(axis, index)`. An element with no source along some axis is left as it is.
void copy_by_axis(const Tensor& from, Tensor& to,
                  const std::function<int64_t(size_t, int64_t)>& source) {
  const std::vector<int64_t> strides = row_major_strides(from.shape());
  std::vector<std::vector<int64_t>> sources(strides.size());
  for (size_t axis = 0; axis < sources.size() && to.size() > 0; ++axis) {
    for (int64_t position = 0; position < to.shape()[axis]; ++position) {
      sources[axis].push_back(source(axis, position));
    }
  }
  std::vector<int64_t> index(sources.size());
  for (int64_t i = 0; i < to.size(); ++i, advance(index, to.shape())) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < index.size() && offset != no_source; ++axis) {
      const int64_t position = sources[axis][index[axis]];
      offset = position == no_source ? no_source : offset + position * strides[axis];
    }
    if (offset != no_source) {
      to.copy_element(i, from, offset);
    }
  }
}

void slice(const NodeView& node, Outputs out) {
  const std::vector<SliceAxis> axes = slicing_of(node);
  copy_by_axis(node.data(0), out[0], [&](size_t axis, int64_t position) {
    return axes[axis].start + position * axes[axis].step;
  });
}

int64_t padded_position(const std::string& mode, int64_t position, int64_t size) {
  if (0 <= position && position < size) {
    return position;
  }
  if (mode == "edge") {
    return std::clamp<int64_t>(position, 0, size - 1);
  }
  if (mode == "wrap") {
    return (position % size + size) % size;
  }
  return mode == "reflect" ? reflected(position, size, Mirror::on_last_element) : no_source;
}

/// Negative pads crop first, so what they remove is never repeated.
void pad(const NodeView& node, Outputs out) {
  const std::vector<PadAxis> padding = padding_of(node);
  const std::string& mode = node.text("mode");
  const Tensor& input = node.data(0);
  fill_with(out[0], pad_value(node));
  copy_by_axis(input, out[0], [&](size_t axis, int64_t position) {
    const auto [begin, end] = padding[axis];
    const int64_t first = std::max<int64_t>(-begin, 0);
    const int64_t kept = input.shape()[axis] - first + std::min<int64_t>(end, 0);
    const int64_t source = padded_position(mode, position - begin - first, kept);
    return source == no_source ? no_source : first + source;
  });
}

void tile(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  copy_by_axis(input, out[0],
               [&](size_t axis, int64_t position) { return position % input.shape()[axis]; });
}

void expand(const NodeView& node, Outputs out) {
  copy_walk(node.data(0), broadcast_walk(node.shape(0), out[0].shape()), out[0]);
}

void trilu(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const int64_t rows = input.shape().end()[-2];
  const int64_t columns = input.shape().back();
  const int64_t k = node.has_input(1) ? node.data(1).integer(0) : 0;
  const bool upper = flag_of(node, "upper");
  fill_with_zero(out[0]);
  for (int64_t i = 0; i < input.size(); ++i) {
    const int64_t diagonal = i % columns - i / columns % rows;
    if (upper ? diagonal >= k : diagonal <= k) {
      out[0].copy_element(i, input, i);
    }
  }
}

void reverse_sequence(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const std::vector<int64_t> strides = row_major_strides(input.shape());
  const int64_t time_axis = node.integer("time_axis");
  const int64_t steps = input.shape()[time_axis];
  int64_t first = 0;
  for (const int64_t length : node.data(1).integers()) {
    node.require(0 <= length && length <= steps, "a length of {} is outside [0, {}]", length,
                 steps);
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t source = step < length ? length - 1 - step : step;
      copy_elements(input, first + source * strides[time_axis], out[0],
                    first + step * strides[time_axis], strides[1]);
    }
    first += strides[1 - time_axis];
  }
}

const bool registered = float_kernels().add({
    {"Expand", {expand}},
    {"Pad", {pad}},
    {"ReverseSequence", {reverse_sequence}},
    {"Slice", {slice}},
    {"Tile", {tile}},
    {"Trilu", {trilu}},
});

}  // namespace
}  // namespace opsweep
