#include <algorithm>

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {

void copy(Job& job, const View& from, const View& to, Scale scale) {
  // Each side moves through the DMA in its own memory order; the layout unit permutes in between.
  const AxisOrder store_order = to.memory_order();
  const Shape size = sim::fit_evenly(to.shape, [&](const Shape& tile) {
    return element_count(tile) * std::max(from.width, to.width) <= job.buffer_bytes();
  });
  for (const Tile& tile : sim::tiles_of(to.shape, size)) {
    const auto loops_after_loading_in = [&](const AxisOrder& order) {
      return View::dense(0, 1, tile.size, order).permuted(store_order).merged();
    };
    AxisOrder load_order = from.memory_order();
    if (loops_after_loading_in(load_order).rank() > PermuteCommand::levels) {
      load_order = store_order;
    }
    const View loops = loops_after_loading_in(load_order).with_rank(PermuteCommand::levels);
    const Buffer input = job.load(from.tile(tile).permuted(load_order));
    const Buffer output = job.allocate(to.width, element_count(tile.size));
    PermuteCommand command{.input = operand(input), .output = operand(output), .scale = scale};
    std::ranges::copy(loops.shape, command.counts.begin());
    std::ranges::copy(loops.strides, command.strides.begin());
    job.emit(command, {input}, output);
    job.store(output, to.tile(tile).permuted(store_order));
  }
}

View as_row_major(Job& job, const View& view) {
  const View merged = view.merged();
  const AxisOrder order = sim::row_major(view.rank());
  if (merged.rank() == 0 || merged.strides == std::vector<int64_t>{view.width}) {
    return View::dense(view.address, view.width, view.shape, order);
  }
  View dense = job.scratch(view.width, view.shape, order);
  copy(job, view, dense);
  return dense;
}

View with_runs_in(Job& job, const View& view, const AxisOrder& order) {
  const View walked = view.permuted(order).merged();
  const bool could_run = std::ranges::count(walked.strides, view.width) > 0;
  if (!could_run || walked.strides.back() == view.width) {
    return view;
  }
  View reordered = job.scratch(view.width, view.shape, order);
  copy(job, view, reordered);
  return reordered;
}

View with_contiguous_rows(Job& job, const View& view) {
  const View merged = view.merged();
  return merged.rank() == 0 || merged.strides.back() == view.width ? view : as_row_major(job, view);
}

}  // namespace opsweep::bpu
