#include "core/ops/resize.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"
#include "sim/driver/resampling.h"

namespace opsweep::bpu {
namespace {

std::vector<ResizeStep> steps_along(const Resizing& resizing, const ResizeAxis& axis) {
  std::vector<ResizeStep> steps;
  for (const auto& [first, second, weight] : sim::sources_along(resizing, axis)) {
    steps.push_back({static_cast<int32_t>(first), static_cast<int32_t>(second),
                     encode_integer(std::ldexp(weight, ResizeStep::weight_bits))});
  }
  return steps;
}

/// The inputs that some consecutive steps read.
Span span_of(std::span<const ResizeStep> steps) {
  int64_t first = INT32_MAX;
  int64_t last = -1;
  for (const ResizeStep& step : steps) {
    if (step.first >= 0) {
      first = std::min<int64_t>(first, step.first);
      last = std::max<int64_t>(last, step.second);
    }
  }
  return last < 0 ? Span{} : Span{first, last - first + 1};
}

int64_t longest_span(std::span<const ResizeStep> steps, size_t outputs) {
  int64_t longest = 0;
  for (size_t first = 0; first < steps.size(); first += outputs) {
    longest = std::max(longest,
                       span_of(steps.subspan(first, std::min(outputs, steps.size() - first))).size);
  }
  return longest;
}

void admit_resize(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.codes({DType::int8}, {DType::int8});
  admission.feature_maps();
  const Resizing resizing = resizing_of(node);
  const auto& axes = resizing.axes;
  admission.require(axes[0].unchanged() && axes[1].unchanged(), "a resize of H and W alone");
  admission.require(
      resizing.mode != "cubic" && !(node.has("antialias") && node.integer("antialias") != 0),
      "a blend of at most two inputs an axis");
  admission.require(resizing.coordinates != "half_pixel_symmetric" &&
                        resizing.coordinates != "tf_half_pixel_for_nn",
                    "another coordinate transformation");
  const bool crops = resizing.coordinates == "tf_crop_and_resize";
  admission.require(!crops || node.is_constant(1), "a constant roi");
  const bool repeats = resizing.mode == "nearest" && std::max(axes[2].scale(), axes[3].scale()) > 1;
  for (const ResizeAxis& axis : {axes[2], axes[3]}) {
    for (const double edge : {axis.roi_begin, axis.roi_end}) {
      const auto pixel = static_cast<float>(edge * static_cast<double>(axis.input - 1));
      admission.require(!crops || pixel == std::trunc(pixel), "a roi on whole pixels");
    }
    admission.require(
        !repeats || axis.scale() <= 1 || axis.scale() == std::exp2(std::ilogb(axis.scale())),
        "a power of two for nearest upscaling");
  }
  admission.require(!repeats || axes[2].scale() <= axes[3].scale(), "H scaled up no more than W");
}

void lower_resize(const NodeView& node, Job& job) {
  const Resizing resizing = resizing_of(node);
  const std::vector<ResizeStep> rows = steps_along(resizing, resizing.axes[2]);
  const std::vector<ResizeStep> columns = steps_along(resizing, resizing.axes[3]);
  const View row_table = job.table(rows);
  const View column_table = job.table(columns);
  const View input = with_runs_in(job, job.input(node, 0), channels_last).permuted(channels_last);
  const View output = job.output(node).permuted(channels_last);
  const Shape size = sim::fit_evenly(output.shape, [&](const Shape& trial) {
    const auto [images, height, width, channels] = sim::sizes_of<4>(trial);
    const int64_t inputs = longest_span(rows, height) * longest_span(columns, width);
    const int64_t plane_bytes = std::max(inputs * input.width, height * width * output.width);
    return std::max(images * channels * plane_bytes, std::max(height, width) * row_table.width) <=
           job.buffer_bytes();
  });
  const double weight_unit = std::ldexp(1.0, -2 * ResizeStep::weight_bits);
  ResizeCommand command{
      .scale = encode_scale(node.input(0).scale() * weight_unit / node.output().scale()),
      .outside = encode_value(resizing.extrapolation, node.output()),
      .interpolates = resizing.mode == "linear"};
  sim::Resident resident_rows(job);
  sim::Resident resident_columns(job);
  for (const Tile& tile : sim::tiles_of(output.shape, size)) {
    const auto [images, down, across, channels] = tile.spans<4>();
    const Span y = span_of(std::span(rows).subspan(down.start, down.size));
    const Span x = span_of(std::span(columns).subspan(across.start, across.size));
    const Buffer y_steps = resident_rows.load(row_table.sliced(0, down));
    const Buffer x_steps = resident_columns.load(column_table.sliced(0, across));
    const Buffer in = job.load(input.tile(Tile::of({images, y, x, channels})));
    const Buffer out = job.allocate(output.width, element_count(tile.size));
    command.input = operand(in);
    command.output = operand(out);
    command.rows = {y_steps.address, uint32_t(y.start), uint32_t(y.size), uint32_t(down.size)};
    command.columns = {x_steps.address, uint32_t(x.start), uint32_t(x.size), uint32_t(across.size)};
    command.images = images.size;
    command.channels = channels.size;
    job.emit(command, {in, y_steps, x_steps}, out);
    job.store(out, output.tile(tile));
  }
}

const bool registered = lowerings().add({
    {"Resize", {admit_resize, lower_resize}},
    {"Upsample", {admit_resize, lower_resize}},
});

}  // namespace
}  // namespace opsweep::bpu
