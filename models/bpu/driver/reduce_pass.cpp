#include <algorithm>

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {

void reduce(Job& job, ReduceCommand command, const View& input, const View& output) {
  // Order the axes as kept, reduced, kept, moving as few as possible from their order in memory.
  const auto is_reduced = [&](size_t axis) { return output.shape[axis] != input.shape[axis]; };
  AxisOrder order = input.memory_order();
  const auto inner = std::find_if(order.rbegin(), order.rend(), is_reduced).base();
  const auto reduced = std::stable_partition(order.begin(), inner, std::not_fn(is_reduced));
  const View source = input.permuted(order);
  const View result = output.permuted(order);
  const auto split = [&](const Shape& size) {
    return split_around(size, reduced - order.begin(), inner - order.begin());
  };

  constexpr int sum_width = 8;
  const Shape size = sim::fit_outer_first(source.shape, [&](const Shape& tile) {
    const AxisSplit part = split(tile);
    return part.outer * part.inner * std::max<int64_t>(part.length * source.width, sum_width) <=
           job.buffer_bytes();
  });
  for (const Tile& kept : sim::tiles_of(result.shape, size)) {
    Tile whole = kept;
    for (size_t axis = 0; axis < order.size(); ++axis) {
      whole.size[axis] = is_reduced(order[axis]) ? source.shape[axis] : kept.size[axis];
    }
    const std::vector<Tile> pieces = sim::tiles_of(whole.size, size);
    Buffer partial;
    for (const Tile& piece : pieces) {
      const bool is_last = &piece == &pieces.back();
      const Buffer in = job.load(source.tile(whole).tile(piece));
      const Buffer out = job.allocate(is_last ? result.width : sum_width, element_count(kept.size));
      const AxisSplit part = split(piece.size);
      ReduceCommand step = is_last ? command : ReduceCommand{.reduction = command.reduction};
      step.input = operand(in);
      step.partial = operand(partial);
      step.output = operand(out);
      step.outer = part.outer;
      step.length = part.length;
      step.inner = part.inner;
      job.emit(step, {in, partial}, out);
      partial = out;
    }
    job.store(partial, result.tile(kept));
  }
}

}  // namespace opsweep::bpu
