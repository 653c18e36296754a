#include "core/ops/resize.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

/// The source coordinate of output i is (offset + i × step) / denominator.
struct Progression {
  double offset;
  double step;
  double denominator;
};

std::optional<Progression> progression_of(const std::string& mode, const ResizeAxis& axis) {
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
  const std::map<std::string_view, Progression> modes{
      {"asymmetric", {0, down, up}},
      {"half_pixel", centres},
      {"pytorch_half_pixel", last_output == 0 ? Progression{0, 0, 1} : centres},
      {"align_corners", between(0, last_input, 0)},
      {"tf_crop_and_resize", between(roi_first, roi_last, (roi_first + roi_last) / 2)},
  };
  return modes.contains(mode) ? std::optional(modes.at(mode)) : std::nullopt;
}

std::vector<ResizeStep> steps_along(const Resizing& resizing, const ResizeAxis& axis) {
  const Progression line = progression_of(resizing.coordinates, axis).value();
  const auto last = static_cast<double>(axis.input - 1);
  const auto index = [&](double at) { return static_cast<int32_t>(std::clamp(at, 0.0, last)); };
  std::vector<ResizeStep> steps(axis.output);
  for (size_t i = 0; i < steps.size(); ++i) {
    const double at = (line.offset + static_cast<double>(i) * line.step) / line.denominator;
    const double below = std::floor(at);
    const double fraction = at - below;
    if (resizing.coordinates == "tf_crop_and_resize" && (at < 0 || at > last)) {
      steps[i].first = -1;
    } else if (resizing.mode == "linear") {
      steps[i] = {index(below), index(below + 1),
                  encode_integer(std::ldexp(fraction, ResizeStep::weight_bits))};
    } else {
      const bool up = (resizing.nearest == "ceil" && fraction > 0) ||
                      (resizing.nearest == "round_prefer_floor" && fraction > 0.5) ||
                      (resizing.nearest == "round_prefer_ceil" && fraction >= 0.5);
      steps[i].first = steps[i].second = index(up ? below + 1 : below);
    }
  }
  return steps;
}

/// The inputs that some consecutive steps read.
sim::InputSpan span_of(std::span<const ResizeStep> steps) {
  int64_t first = INT32_MAX;
  int64_t last = -1;
  for (const ResizeStep& step : steps) {
    if (step.first >= 0) {
      first = std::min<int64_t>(first, step.first);
      last = std::max<int64_t>(last, step.second);
    }
  }
  return last < 0 ? sim::InputSpan{} : sim::InputSpan{first, last - first + 1};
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
  const bool crops = resizing.coordinates == "tf_crop_and_resize";
  admission.require(!crops || node.is_constant(1), "a constant roi");
  const bool repeats = resizing.mode == "nearest" && std::max(axes[2].scale(), axes[3].scale()) > 1;
  for (const ResizeAxis& axis : {axes[2], axes[3]}) {
    admission.require(progression_of(resizing.coordinates, axis).has_value(),
                      "another coordinate transformation");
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
  const View input = job.input(node, 0).permuted(channels_last);
  const View output = job.output(node).permuted(channels_last);
  const Shape size = sim::fit_evenly(output.shape, [&](const Shape& t) {
    const int64_t inputs = longest_span(rows, t[1]) * longest_span(columns, t[2]);
    return std::max(t[0] * t[3] * std::max(inputs * input.width, t[1] * t[2] * output.width),
                    std::max(t[1], t[2]) * row_table.width) <= job.buffer_bytes();
  });
  const double weight_unit = std::ldexp(1.0, -2 * ResizeStep::weight_bits);
  ResizeCommand command{
      .scale = encode_scale(node.input(0).scale() * weight_unit / node.output().scale()),
      .outside = encode_value(resizing.extrapolation, node.output()),
      .interpolates = resizing.mode == "linear"};
  sim::Resident resident_rows(job);
  sim::Resident resident_columns(job);
  for (const Tile& tile : sim::tiles_of(output.shape, size)) {
    const sim::InputSpan y = span_of(std::span(rows).subspan(tile.start[1], tile.size[1]));
    const sim::InputSpan x = span_of(std::span(columns).subspan(tile.start[2], tile.size[2]));
    const Buffer y_steps = resident_rows.load(row_table.sliced(0, tile.start[1], tile.size[1]));
    const Buffer x_steps =
        resident_columns.load(column_table.sliced(0, tile.start[2], tile.size[2]));
    const Buffer in = job.load(input.tile({{tile.start[0], y.start, x.start, tile.start[3]},
                                           {tile.size[0], y.size, x.size, tile.size[3]}}));
    const Buffer out = job.allocate(output.width, element_count(tile.size));
    command.input = operand(in);
    command.output = operand(out);
    command.rows = {y_steps.address, uint32_t(y.start), uint32_t(y.size), uint32_t(tile.size[1])};
    command.columns = {x_steps.address, uint32_t(x.start), uint32_t(x.size),
                       uint32_t(tile.size[2])};
    command.images = tile.size[0];
    command.channels = tile.size[3];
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
