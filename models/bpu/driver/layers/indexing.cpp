// Layers whose addresses come from data, on the layout unit.

#include <algorithm>
#include <cmath>

#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

View dense_input(const NodeView& node, Job& job, size_t input) {
  return job.input(node, input, sim::row_major(node.rank(input)));
}

/// A view as [outer, length, inner] around its axes [first, last).
View around(Job& job, const View& view, size_t first, size_t last) {
  const AxisSplit split = split_around(view.shape, first, last);
  return View::dense(as_row_major(job, view).address, view.width,
                     {split.outer, split.length, split.inner}, sim::row_major(3));
}

/// `indices` is [count], or like the output.
void gather(const NodeView& node, Job& job, const View& input, const View& indices,
            size_t index_axes) {
  const View result = job.output(node, 0, sim::row_major(node.output().shape.size()));
  const View output = around(job, result, node.axis(), node.axis() + index_axes);
  const bool for_each_element = indices.rank() == 3;
  const int64_t length = input.shape[1];
  const int64_t stretch = std::min(length, job.buffer_bytes() / input.width);
  Shape size = output.shape;
  // The input's tile has no `count` axis, so it is fitted first.
  size[1] = 1;
  size = sim::fit_outer_first(size, [&](const Shape& trial) {
    const auto [outer, count, inner] = sim::sizes_of<3>(trial);
    return outer * inner * std::max<int64_t>(stretch * input.width, indices.width) <=
           job.buffer_bytes();
  });
  const int64_t row_bytes = std::max<int64_t>(
      size[0] * size[2] * std::max(output.width, for_each_element ? indices.width : 0),
      indices.width);
  size[1] = std::min(output.shape[1], job.buffer_bytes() / row_bytes);

  GatherCommand command{.axis_length = static_cast<uint32_t>(length),
                        .scale = encode_rescale(node.input(0), node.output()),
                        .index_for_each_element = for_each_element};
  sim::Resident resident_input(job);
  sim::Resident resident_indices(job);
  for (const Tile& tile : sim::tiles_of(output.shape, size)) {
    const auto [outer, picked, inner] = tile.spans<3>();
    const Buffer picks =
        resident_indices.load(for_each_element ? indices.tile(tile) : indices.sliced(0, picked));
    command.indices = operand(picks);
    command.outer = outer.size;
    command.count = picked.size;
    command.inner = inner.size;
    Buffer partial;
    for (int64_t first = 0; first < length; first += stretch) {
      command.first = first;
      command.length = std::min(stretch, length - first);
      const Buffer in =
          resident_input.load(input.tile(Tile::of({outer, {first, command.length}, inner})));
      const Buffer out = job.allocate(output.width, element_count(tile.size));
      command.input = operand(in);
      command.partial = operand(partial);
      command.output = operand(out);
      job.emit(command, {in, picks, partial}, out);
      partial = out;
    }
    job.store(partial, output.tile(tile));
  }
}

void admit_gather(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.codes({DType::int8}, {DType::int8});
  admission.feature_maps(0, 4);
  admission.at_most("rank", std::max(node.rank(0), node.rank(1)), 4);
  admission.require(node.is_constant(1) || node.input(1).dtype == DType::int32,
                    "32-bit indices, unless they are constant");
}

void lower_gather(const NodeView& node, Job& job) {
  const View input = around(job, dense_input(node, job, 0), node.axis(), node.axis() + 1);
  const View indices = around(job, dense_input(node, job, 1), 0, node.rank(1));
  gather(node, job, input, indices.without_axis(2).without_axis(0), node.rank(1));
}

void admit_gather_elements(const Admission& admission) {
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
}

void lower_gather_elements(const NodeView& node, Job& job) {
  const size_t axis = node.axis();
  Shape reached = node.shape(1);
  reached[axis] = node.shape(0)[axis];
  const View used = dense_input(node, job, 0).tile({Shape(reached.size()), reached});
  const View input = around(job, used, axis, axis + 1);
  gather(node, job, input, around(job, dense_input(node, job, 1), axis, axis + 1), 1);
}

bool interpolates(const NodeView& node) {
  return node.text("mode") == "bilinear" || node.text("mode") == "linear";
}

void admit_grid_sample(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.codes({DType::int8}, {DType::int8});
  admission.feature_maps();
  const Shape& shape = node.shape(0);
  admission.at_most("image size", std::max(shape[2], shape[3]), 1 << 10);
  admission.at_most("image area", shape[2] * shape[3], 1 << 18);
  admission.require(interpolates(node) || node.text("mode") == "nearest",
                    "a blend of at most two pixels an axis");
  admission.require(node.text("padding_mode") != "reflection", "zeros or the border outside");
}

SampleCommand sampling_of(const NodeView& node) {
  const auto axis = [&](int64_t pixels) {
    const int64_t extent = node.integer("align_corners") != 0 ? pixels - 1 : pixels;
    return SampleCommand::Axis{
        encode_scale(node.input(1).scale() * static_cast<double>(extent) / 2),
        static_cast<uint16_t>(pixels)};
  };
  const double unit = std::ldexp(node.input(0).scale(), -2 * SampleCommand::fraction_bits);
  return {.rows = axis(node.shape(0)[2]),
          .columns = axis(node.shape(0)[3]),
          .scale = encode_scale(unit / node.output().scale()),
          .interpolates = interpolates(node),
          .clamps = node.text("padding_mode") == "border"};
}

/// Any point may read any pixel, so an image too large for a buffer passes by in bands of rows.
void lower_grid_sample(const NodeView& node, Job& job) {
  constexpr int sum_width = 8;
  // Both are [images, channels, rows, columns] here, and channels-last in SRAM.
  const View input = job.input(node, 0);
  const View output = job.output(node);
  const View grid = with_contiguous_rows(job, dense_input(node, job, 1));
  const int64_t rows = input.shape[2];
  const int64_t row_bytes = input.shape[3] * input.width;
  const int64_t channels =
      std::clamp<int64_t>(job.buffer_bytes() / (rows * row_bytes), 1, input.shape[1]);
  const int64_t band = std::min(rows, job.buffer_bytes() / (channels * row_bytes));
  const int64_t point_bytes =
      std::max<int64_t>(channels * (band < rows ? sum_width : output.width), 2L * grid.width);
  const Shape points = sim::fit_outer_first({output.shape[2], output.shape[3]}, [&](auto& tile) {
    return element_count(tile) * point_bytes <= job.buffer_bytes();
  });
  SampleCommand command = sampling_of(node);
  sim::Resident resident(job);
  for (const Tile& tile : sim::tiles_of(output.shape, {1, channels, points[0], points[1]})) {
    const auto [images, planes, down, across] = tile.spans<4>();
    const Span both_coordinates{0, 2};
    const Buffer places = job.load(grid.tile(Tile::of({images, down, across, both_coordinates})));
    const View image = input.sliced(0, images).sliced(1, planes);
    command.grid = operand(places);
    command.channels = planes.size;
    command.points = down.size * across.size;
    Buffer sums;
    for (int64_t first = 0; first < rows; first += band) {
      command.first_row = first;
      command.band_rows = std::min(band, rows - first);
      const Buffer in =
          resident.load(image.sliced(2, first, command.band_rows).permuted(channels_last));
      const Buffer out =
          job.allocate(first + band < rows ? sum_width : output.width, element_count(tile.size));
      command.input = operand(in);
      command.partial = operand(sums);
      command.output = operand(out);
      job.emit(command, {in, places, sums}, out);
      sums = out;
    }
    job.store(sums, output.tile(tile).permuted(channels_last));
  }
}

const bool registered = lowerings().add({
    {"Gather", {admit_gather, lower_gather}},
    {"GatherElements", {admit_gather_elements, lower_gather_elements}},
    {"GridSample", {admit_grid_sample, lower_grid_sample}},
});

}  // namespace
}  // namespace opsweep::bpu
