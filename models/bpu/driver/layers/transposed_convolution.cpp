#include <algorithm>

#include "models/bpu/driver/product_layer.h"

namespace opsweep::bpu {
namespace {

void admit_transposed(const Admission& admission) {
  constexpr int64_t most_channels = 1 << 11;
  constexpr int64_t longest_step = 14;
  const NodeView& node = admission.node();
  admission.feature_maps();
  admission.codes({DType::int8}, {DType::int8});
  admit_product(admission, node.shape(0)[1], node.output().shape[1]);
  admission.at_most("batch", node.shape(0)[0], capacity::short_batch);
  admission.at_most("channels", std::max(node.shape(0)[1], node.output().shape[1]), most_channels);
  const Window window = transposed_window_of(node);
  int64_t volume = node.shape(0)[1] / node.integer("group");
  for (const WindowAxis& axis : window) {
    admission.at_most("kernel size", axis.kernel, longest_step);
    admission.at_most("stride", axis.stride, longest_step);
    admission.at_most("dilation", axis.dilation, 1);
    const int64_t pad = std::max(axis.pad_begin, axis.pad_end);
    admission.at_most("padding", pad, (axis.kernel - axis.stride % 2) / axis.stride);
    volume *= ceil_div(axis.kernel + pad % axis.stride, axis.stride);
  }
  admission.at_most("kernel volume of a phase", volume, (1 << 15) - 1);
  admission.require(window[0].kernel * window[1].kernel > 1, "a kernel of more than one tap");
  admission.require(window[0].stride * window[1].stride > 1, "a stride above 1");
  if (node.has("output_padding")) {
    admission.at_most("output padding", std::ranges::max(node.integers("output_padding")), 1);
  }
}

/// Narrows the layer to the outputs whose index along an axis is `phase` modulo the stride. They
/// are an ordinary convolution with every stride-th tap, taken backwards.
void select_output_phase(Convolution& conv, size_t view_axis, int64_t phase) {
  WindowAxis& axis = view_axis == 1 ? conv.rows : conv.columns;
  const int64_t step = axis.stride;
  const int64_t first_tap = (phase + axis.pad_begin) % step;
  const int64_t taps = ceil_div(std::max<int64_t>(axis.kernel - first_tap, 0), step);
  const int64_t first_input = (phase + axis.pad_begin) / step - (taps - 1);
  const int64_t skipped = std::clamp<int64_t>(first_input, 0, axis.input);
  // A phase that no tap reaches is the bias alone: any one tap over no input.
  axis = {.input = taps > 0 ? axis.input - skipped : 0,
          .kernel = std::max<int64_t>(taps, 1),
          .pad_begin = std::max<int64_t>(-first_input, 0),
          .output = ceil_div(axis.output - phase, step)};
  conv.input = conv.input.sliced(view_axis, axis.input > 0 ? skipped : 0, axis.input);
  conv.weights = conv.weights.sliced(view_axis + 1, taps > 0 ? first_tap + (taps - 1) * step : 0,
                                     axis.kernel, -step);
  conv.output = conv.output.sliced(view_axis, phase, axis.output, step);
}

void lower_transposed(const NodeView& node, Job& job) {
  const Window window = transposed_window_of(node);
  const int64_t groups = node.integer("group");
  const std::vector<ChannelParameters> channels =
      SumUnits(node, node.output().shape[1]).parameters();
  const View weights = job.input(node, 1, AxisOrder{1, 2, 3, 0}).split(0, groups);
  Convolution conv{
      .input =
          with_contiguous_rows(job, job.input(node, 0).permuted(channels_last)).split(3, groups),
      .weights = with_contiguous_rows(job, weights.permuted({0, 2, 3, 4, 1})),
      .parameters = job.table(channels).split(0, groups),
      .output = job.output(node).permuted(channels_last).split(3, groups),
      .rows = window[0],
      .columns = window[1]};
  for (int64_t row = 0; row < std::min(window[0].stride, window[0].output); ++row) {
    for (int64_t column = 0; column < std::min(window[1].stride, window[1].output); ++column) {
      Convolution phase = conv;
      select_output_phase(phase, 1, row);
      select_output_phase(phase, 2, column);
      convolve(job, phase);
    }
  }
}

const bool registered = lowerings().add({{"ConvTranspose", {admit_transposed, lower_transposed}}});

}  // namespace
}  // namespace opsweep::bpu
