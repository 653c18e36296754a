#include "models/bpu/driver/layers/volume.h"

#include <algorithm>

#include "models/bpu/driver/product_layer.h"

namespace opsweep::bpu {
namespace {

/// With depth just outside the channels, the slices under a kernel are one run of channels.
const AxisOrder depth_in_channels{0, 3, 4, 2, 1};

/// The input in that order, with its padding along the depth written out.
View padded_in_depth(const NodeView& node, Job& job, const WindowAxis& depth) {
  const View input = job.input(node, 0);
  Shape shape = input.shape;
  shape[2] += depth.pad_begin + depth.pad_end;
  const View padded = job.scratch(input.width, shape, depth_in_channels);
  fill(job, 0, padded.sliced(2, 0, depth.pad_begin));
  fill(job, 0, padded.sliced(2, depth.pad_begin + depth.input, depth.pad_end));
  copy(job, input, padded.sliced(2, depth.pad_begin, depth.input));
  return padded.permuted(depth_in_channels);
}

}  // namespace

void admit_conv3d(const Admission& admission) {
  const NodeView& node = admission.node();
  const Shape& input = node.shape(0);
  const Window window = window_of(node);
  admission.feature_maps(5, 5);
  admission.at_most("batch", input[0], capacity::short_batch);
  admission.at_most("groups", node.integer("group"), 1);
  // The filters are limited as the output's channels alone.
  admit_product(admission, window[0].kernel * input[1], 1);
  for (const WindowAxis& axis : window) {
    const bool is_depth = &axis == window.data();
    admission.at_most("kernel size", axis.kernel, is_depth ? capacity::channels - 1 : (1 << 5) - 1);
    admission.at_most("padding", std::max(axis.pad_begin, axis.pad_end),
                      is_depth ? axis.kernel / 2 : capacity::window);
    admission.at_most("dilation", axis.dilation, 1);
  }
  admission.at_most("stride", window[1].stride, 2);
  admission.require(window[1].stride == window[2].stride, "equal strides along H and W");
  // Deep pixels are stored in rows of whole blocks of 256.
  const int64_t pixel = input[1] * input[2];
  admission.require(
      pixel <= 1 << 12 || input[3] * align_up(input[4], 256) * pixel < capacity::tensor_bytes,
      "an image that is under 2^30 elements once its rows are aligned");
}

/// A 2-D convolution with a group for each output slice. The groups share their filters, and
/// overlap in the input.
void lower_conv3d(const NodeView& node, Job& job) {
  const Window window = window_of(node);
  const WindowAxis& depth = window[0];
  const int64_t filters = node.shape(1)[0];
  const int64_t channels = depth.kernel * node.shape(1)[1];
  const std::vector<ChannelParameters> parameters = SumUnits(node, filters).parameters();
  View input = padded_in_depth(node, job, depth).sliced(3, 0, depth.output, depth.stride);
  input.shape[4] = channels;
  View weights =
      as_row_major(job, job.input(node, 1, depth_in_channels).permuted(depth_in_channels))
          .without_axis(3);
  weights.shape[3] = channels;
  Convolution conv{.input = input,
                   .weights = weights.with_axis(0, depth.output),
                   .parameters = job.table(parameters).with_axis(0, depth.output),
                   .output = job.output(node, 0, depth_in_channels).permuted(depth_in_channels),
                   .rows = window[1],
                   .columns = window[2]};
  conv.command.result_width = conv.output.width;
  convolve(job, conv);
}

}  // namespace opsweep::bpu
