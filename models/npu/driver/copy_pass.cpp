#include "models/npu/driver/passes.h"
#include "sim/driver/tiling.h"

namespace opsweep::npu {
namespace {

bool has_runs(const View& view) {
  const View merged = view.merged();
  return merged.rank() == 0 || merged.strides.back() == view.width;
}

/// Integers of the same width, which keep a NaN's bits.
Data as_bits(const Data& data) {
  static const std::map<int, DType> by_width{
      {1, DType::uint8}, {2, DType::uint16}, {4, DType::uint32}, {8, DType::int64}};
  return {data.view, {by_width.at(data.view.width)}};
}

/// The same elements in another shape, if strides can describe that.
std::optional<View> view_in_shape(const View& view, const Shape& shape) {
  View result = View::dense(view.address, view.width, shape, sim::row_major(shape.size()));
  const View merged = view.merged();
  size_t axis = shape.size();
  for (size_t part = merged.rank(); part-- > 0 && view.bytes() > 0;) {
    int64_t covered = 1;
    while (covered < merged.shape[part]) {
      result.strides[--axis] = merged.strides[part] * covered;
      covered *= shape[axis];
    }
    if (covered != merged.shape[part]) {
      return std::nullopt;
    }
  }
  return result;
}

Data row_major_copy(Job& job, const Data& data) {
  Data dense = job.temporary(data.format, data.shape());
  copy(job, data, dense);
  return dense;
}

}  // namespace

void copy(Job& job, const Data& from, const Data& to) {
  const auto is_narrow_code = [](const Format& format) {
    return format.coded && size_of(format.type) <= 2;
  };
  if (from.format != to.format) {
    map(job, {from}, to, [&](Microcode& code) {
      if (is_narrow_code(from.format) && is_narrow_code(to.format)) {
        code.write_steps(code.in_output_steps(0));
      } else {
        code.write(code.value(0));
      }
    });
    return;
  }
  const AxisOrder order = to.view.memory_order();
  const View source = from.view.broadcast_to(to.shape()).permuted(order);
  const View destination = to.view.permuted(order);
  if (!has_runs(source) || destination.bytes() == 0) {
    map(job, {as_bits(from)}, as_bits(to), [](Microcode& code) { code.write(code.value(0)); });
    return;
  }
  const Shape size = sim::fit_outer_first(source.shape, [&](const Shape& tile) {
    return element_count(tile) * source.width <= job.buffer_bytes();
  });
  for (const Tile& tile : sim::tiles_of(source.shape, size)) {
    job.store(job.load(source.tile(tile)), destination.tile(tile));
  }
}

void fill(Job& job, const Data& to, Lane value) {
  map(job, {}, to, [&](Microcode& code) { code.write(value); });
}

Data converted(Job& job, const Data& data, const Format& format) {
  if (data.format == format) {
    return data;
  }
  Data result = job.temporary(format, data.shape(), data.view.memory_order());
  copy(job, data, result);
  return result;
}

Data reshaped(Job& job, const Data& data, const Shape& shape) {
  const std::optional<View> view = view_in_shape(data.view, shape);
  return view ? data.seen_as(*view) : reshaped(job, as_row_major(job, data), shape);
}

Data as_row_major(Job& job, const Data& data) {
  const bool already = data.view.merged().rank() <= 1 && has_runs(data.view);
  return already ? data : row_major_copy(job, data);
}

Data dense_result(const NodeView& node, Job& job, size_t index) {
  return job.result(node, index, sim::row_major(node.output(index).shape.size()));
}

Data with_runs(Job& job, const Data& data) {
  return has_runs(data.view) ? data : row_major_copy(job, data);
}

Data along_axis(const Data& vector, size_t axis, size_t rank) {
  View view = vector.view.with_rank(axis + 1);
  while (view.rank() < rank) {
    view = view.with_axis(view.rank());
  }
  return vector.seen_as(view);
}

Data summary_of(Job& job, const Data& data, const std::vector<size_t>& axes, const Format& format) {
  Shape shape = data.shape();
  for (const size_t axis : axes) {
    shape[axis] = 1;
  }
  return job.temporary(format, shape, data.view.memory_order());
}

}  // namespace opsweep::npu
