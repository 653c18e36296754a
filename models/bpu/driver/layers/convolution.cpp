#include <cmath>

#include "core/ops/unary.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/layers/volume.h"
#include "models/bpu/driver/product_layer.h"
#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

const sim::Fault no_dilation("bpu", "dilation_is_ignored",
                             "The driver drops a Conv's dilation along the width.");
const sim::Fault no_multiplier(
    "bpu", "depth_multiplier_is_refused",
    "The driver declines a depthwise Conv with several filters for each channel.");
const sim::Fault lost_padding(
    "bpu", "trailing_padding_is_lost",
    "A strided Conv takes its leading padding for both ends, and leaves out the last rows.");
const sim::Fault kernel_limit("bpu", "kernel_limit_is_off_by_one",
                              "The driver takes kernels up to 30, not 31.");
const sim::Fault stride_field("bpu", "stride_field_is_8_bits", "A stride of 256 is written as 0.");
const sim::Fault residual_side(
    "bpu", "residual_scale_is_second_operands",
    "A fused Add scales its other operand as if that were always the second.",
    {.reach = Reach::graph});
const sim::Fault packed_once(
    "bpu", "shared_weights_are_packed_once",
    "A Conv gets the biases and scales that were packed for an earlier one with the same weights.",
    {.reach = Reach::graph});

bool is_residual_add(const NodeView& node) {
  return node.node().op == "Add" && node.shape(0) == node.shape(1) && !node.is_constant(0) &&
         !node.is_constant(1);
}

bool feeds_residual_add(const NodeView& node) {
  const std::string& name = node.node().outputs[0];
  const auto readers = node.graph().consumers(name);
  return readers.size() == 1 && !node.graph().is_output(name) &&
         is_residual_add(NodeView(node.graph(), *readers[0]));
}

void admit_conv(const Admission& admission) {
  const NodeView& node = admission.node();
  if (node.rank(0) == 5) {
    return admit_conv3d(admission);
  }
  admission.feature_maps();
  admit_product(admission, node.shape(1)[1], node.shape(1)[0] / node.integer("group"));
  admission.at_most("kernel volume", element_count(node.shape(1), 1, 4), (1 << 15) - 1);
  const sim::ActiveFault& fault = admission.config().fault;
  const int64_t groups = node.integer("group");
  fault.inject(no_multiplier, [&] {
    admission.require(groups == 1 || node.shape(1)[1] > 1 || node.shape(1)[0] == groups,
                      "one filter for each channel");
  });
  int64_t largest_kernel = (1 << 5) - 1;
  fault.corrupt(kernel_limit, largest_kernel, largest_kernel - 1);
  const Window window = window_of(node);
  const bool dilated = window[0].dilation > 1 || window[1].dilation > 1;
  const int64_t longest_stride = dilated ? 1 : feeds_residual_add(node) ? 2 : 1 << 8;
  for (const WindowAxis& axis : window) {
    admission.at_most("kernel size", axis.kernel, largest_kernel);
    admission.at_most("stride", axis.stride, longest_stride);
    admission.at_most("dilation", axis.dilation, 1 << 4);
    admission.at_most("padding", std::max(axis.pad_begin, axis.pad_end), 1 << 8);
    admission.require(axis.input % axis.dilation == 0,
                      "an input that divides into dilation phases");
  }
  admission.require(!dilated || node.output().dtype == DType::int8,
                    "int8 output from a dilated Conv");
}

/// Narrows a convolution to the outputs whose index along an axis is `phase` modulo the dilation.
/// They read one phase of the input, without dilation.
void select_phase(Convolution& conv, size_t view_axis, int64_t phase) {
  WindowAxis& axis = view_axis == 1 ? conv.rows : conv.columns;
  const int64_t step = axis.dilation;
  const int64_t lead = ceil_div(std::max<int64_t>(axis.pad_begin - phase, 0), step);
  const int64_t first_input = phase - axis.pad_begin + lead * step;
  axis.input /= step;
  axis.output = ceil_div(axis.output - phase, step);
  axis.pad_begin = lead;
  axis.dilation = 1;
  conv.input = conv.input.sliced(view_axis, first_input, axis.input, step);
  conv.output = conv.output.sliced(view_axis, phase, axis.output, step);
  if (conv.residual) {
    conv.residual = conv.residual->sliced(view_axis, phase, axis.output, step);
  }
}

/// Takes a following residual Add and a Relu or Clip into the engine, and sends its tiles straight
/// through a following table. Returns the node whose output remains.
NodeView fuse_followers(const NodeView& node, Job& job, Convolution& conv) {
  NodeView last = node;
  if (const auto add = job.follower(last); add && is_residual_add(*add)) {
    const size_t other = add->node().inputs[0] == node.node().outputs[0] ? 1 : 0;
    const double step = add->output().scale();
    const double other_scale =
        add->input(job.config().fault.either(residual_side, other, 1)).scale();
    conv.command.residual_blend = encode_blend(node.output().scale() / step, other_scale / step);
    conv.residual = with_contiguous_rows(job, job.input(*add, other).permuted(channels_last))
                        .split(3, node.integer("group"));
    job.absorb(*add);
    last = *add;
  }
  if (const auto clamp = job.follower(last);
      clamp && (clamp->node().op == "Relu" || clamp->node().op == "Clip") &&
      clamp->output() == last.output()) {
    const ClipBounds bounds =
        clamp->node().op == "Relu" ? ClipBounds{0, INFINITY} : clip_bounds(*clamp);
    conv.command.low = encode_value(bounds.low, last.output());
    conv.command.high = encode_value(bounds.high, last.output());
    job.absorb(*clamp);
    last = *clamp;
  }
  if (const auto function = job.follower(last);
      function && function->output().shape == last.output().shape) {
    if (std::optional<FunctionTable> table = table_of(*function)) {
      conv.table = table->command;
      conv.knots = std::move(table->knots);
      conv.table_input_width = size_of(last.output().dtype);
      job.absorb(*function);
      last = *function;
    }
  }
  return last;
}

void lower_conv(const NodeView& node, Job& job) {
  if (node.rank(0) == 5) {
    return lower_conv3d(node, job);
  }
  const sim::ActiveFault& fault = job.config().fault;
  Window window = window_of(node);
  window[1].stride %= 1 << 16;
  fault.corrupt(no_dilation, window[1].dilation, 1);
  fault.corrupt(stride_field, window[1].stride, window[1].stride % (1 << 8));
  fault.inject(lost_padding, [&] {
    if (WindowAxis& rows = window[0]; rows.stride > 1) {
      const int64_t room = std::max<int64_t>(rows.input + 2 * rows.pad_begin - rows.span(), 0);
      rows.output = std::min(rows.output, room / rows.stride + 1);
    }
  });
  const int64_t groups = node.integer("group");
  std::vector<ChannelParameters> channels = SumUnits(node, node.shape(1)[0]).parameters();
  fault.inject(packed_once, [&] {
    const std::string& weights = node.node().inputs[1];
    if (const Node* first = node.graph().consumers(weights).front();
        first->op == "Conv" && first->inputs[1] == weights) {
      channels = SumUnits({node.graph(), *first}, node.shape(1)[0]).parameters();
    }
  });
  Convolution conv{
      .input =
          with_contiguous_rows(job, job.input(node, 0).permuted(channels_last)).split(3, groups),
      .weights =
          with_contiguous_rows(job, job.input(node, 1).permuted(channels_last)).split(0, groups),
      .parameters = job.table(channels).split(0, groups),
      .rows = window[0],
      .columns = window[1]};
  conv.command.result_width = size_of(node.output().dtype);
  conv.output =
      job.output(fuse_followers(node, job, conv)).permuted(channels_last).split(3, groups);
  for (int64_t row = 0; row < std::min(window[0].dilation, window[0].output); ++row) {
    for (int64_t column = 0; column < std::min(window[1].dilation, window[1].output); ++column) {
      Convolution phase = conv;
      select_phase(phase, 1, row);
      select_phase(phase, 2, column);
      convolve(job, phase);
    }
  }
}

const bool registered = lowerings().add({{"Conv", {admit_conv, lower_conv}}});

}  // namespace
}  // namespace opsweep::bpu
