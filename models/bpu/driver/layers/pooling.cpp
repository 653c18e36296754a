#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

/// Tiles one pooling pass between two [images, rows, columns, channels] views.
void pool(Job& job, PoolCommand command, const Window& window, bool counts_padding,
          const View& input, const View& output) {
  const Shape size = sim::fit_outer_first(output.shape, [&](const Shape& trial) {
    const auto [images, rows, columns, channels] = sim::sizes_of<4>(trial);
    const int64_t inputs =
        sim::longest_input_span(window[0], rows) * sim::longest_input_span(window[1], columns);
    return images * channels * std::max(inputs * input.width, rows * columns * output.width) <=
           job.buffer_bytes();
  });
  const auto counted = [&](const WindowAxis& axis, const sim::InputSpan& span) {
    const int64_t begin = counts_padding ? -axis.pad_begin : 0;
    const int64_t end = axis.input + (counts_padding ? axis.pad_end : 0);
    return std::array{static_cast<int32_t>(begin - span.start),
                      static_cast<int32_t>(end - span.start)};
  };
  for (const Tile& tile : sim::tiles_of(output.shape, size)) {
    const auto [images, rows, columns, channels] = tile.spans<4>();
    const sim::InputSpan input_rows = sim::input_span(window[0], rows);
    const sim::InputSpan input_columns = sim::input_span(window[1], columns);
    const Buffer in = job.load(input.tile(Tile::of({images, input_rows, input_columns, channels})));
    const Buffer out = job.allocate(output.width, element_count(tile.size));
    command.input = operand(in);
    command.output = operand(out);
    command.rows = slide_of(window[0], input_rows, rows.size);
    command.columns = slide_of(window[1], input_columns, columns.size);
    command.images = images.size;
    command.channels = channels.size;
    command.counted_rows = counted(window[0], input_rows);
    command.counted_columns = counted(window[1], input_columns);
    job.emit(command, {in}, out);
    job.store(out, output.tile(tile));
  }
}

void admit_window(const Admission& admission, int64_t longest_padding) {
  admission.feature_maps();
  for (const WindowAxis& axis : window_of(admission.node())) {
    admission.at_most("kernel size", axis.kernel, capacity::window);
    admission.at_most("stride", axis.stride, capacity::window);
    admission.at_most("padding", std::max(axis.pad_begin, axis.pad_end), longest_padding);
    admission.at_most("dilation", axis.dilation, 1);
  }
}

void admit_max_pool(const Admission& admission) {
  admission.codes();
  admit_window(admission, capacity::window);
}

void lower_max_pool(const NodeView& node, Job& job) {
  Window window = window_of(node);
  View input = with_runs_in(job, job.input(node, 0), channels_last).permuted(channels_last);
  if (window[0].kernel * window[1].kernel * input.width > job.buffer_bytes()) {
    // One window does not fit a buffer, so take the maximum along the rows first.
    Shape narrowed = input.shape;
    narrowed[2] = window[1].output;
    const View rows = job.scratch(input.width, narrowed, sim::row_major(4));
    pool(job, {}, {{.input = narrowed[1], .output = narrowed[1]}, window[1]}, false, input, rows);
    input = rows;
    window[1] = {.input = narrowed[2], .output = narrowed[2]};
  }
  pool(job, {.scale = encode_rescale(node.input(0), node.output())}, window, false, input,
       job.output(node).permuted(channels_last));
}

void admit_average_pool(const Admission& admission) {
  admission.codes({DType::int8}, {DType::int8});
  admit_window(admission, capacity::window - 1);
  admission.within("window size", element_count(admission.node().integers("kernel_shape")), 2,
                   1 << 13);
}

void lower_average_pool(const NodeView& node, Job& job) {
  const View input = with_runs_in(job, job.input(node, 0), channels_last).permuted(channels_last);
  pool(job, {.scale = encode_rescale(node.input(0), node.output()), .reduction = Reduction::sum},
       window_of(node), node.has("count_include_pad") && node.integer("count_include_pad") != 0,
       input, job.output(node).permuted(channels_last));
}

const bool registered = lowerings().add({
    {"MaxPool", {admit_max_pool, lower_max_pool}},
    {"AveragePool", {admit_average_pool, lower_average_pool}},
});

}  // namespace
}  // namespace opsweep::bpu
