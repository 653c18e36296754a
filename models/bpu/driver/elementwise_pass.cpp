#include <algorithm>

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

/// The part of an operand under a tile of the output, without its repeats.
View under(const View& operand, Tile tile) {
  for (size_t axis = 0; axis < operand.rank(); ++axis) {
    if (operand.shape[axis] == 1) {
      tile.start[axis] = 0;
      tile.size[axis] = 1;
    }
  }
  return operand.tile(tile);
}

/// Folds a tile's axes into the unit's loops, joining neighbours that repeat alike.
void set_loops(ElementwiseCommand& command, const Shape& size, const Shape& a, const Shape& b) {
  command.counts.fill(1);
  size_t level = 0;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] == 1) {
      continue;
    }
    const bool a_repeats = a[axis] == 1;
    const bool b_repeats = b[axis] == 1;
    if (command.counts[level] > 1 &&
        (command.a_repeats[level] != a_repeats || command.b_repeats[level] != b_repeats)) {
      ++level;
    }
    command.counts.at(level) *= size[axis];
    command.a_repeats[level] = a_repeats;
    command.b_repeats[level] = b_repeats;
  }
}

Shape fit_elements(const Job& job, const Shape& extent, int width) {
  return sim::fit_outer_first(
      extent, [&](const Shape& tile) { return element_count(tile) * width <= job.buffer_bytes(); });
}

}  // namespace

void combine(Job& job, ElementwiseCommand command, const View& a, const std::optional<View>& b,
             const View& output) {
  // Past four axes only the logical order is sure to merge into the unit's loops.
  const size_t rank = output.rank();
  const AxisOrder order =
      rank > ElementwiseCommand::levels ? sim::row_major(rank) : output.memory_order();
  const View first = with_runs_in(job, a.with_rank(rank), order).permuted(order);
  const View second = b ? with_runs_in(job, b->with_rank(rank), order).permuted(order) : first;
  const View result = output.permuted(order);
  sim::Resident resident_a(job);
  sim::Resident resident_b(job);
  const Shape size =
      fit_elements(job, result.shape, std::max({first.width, second.width, result.width}));
  for (const Tile& tile : sim::tiles_of(result.shape, size)) {
    const Buffer in_a = resident_a.load(under(first, tile));
    const Buffer in_b = b ? resident_b.load(under(second, tile)) : Buffer();
    const Buffer out = job.allocate(result.width, element_count(tile.size));
    command.a = operand(in_a);
    command.b = operand(in_b);
    command.output = operand(out);
    set_loops(command, tile.size, first.shape, second.shape);
    job.emit(command, {in_a, in_b}, out);
    job.store(out, result.tile(tile));
  }
}

void fill(Job& job, int32_t code, const View& output) {
  if (output.bytes() > 0) {
    const View ordered = output.permuted(output.memory_order());
    combine(job, {}, job.table(std::vector{code}).without_axis(0), std::nullopt, ordered);
  }
}

void look_up(Job& job, LutCommand command, const std::vector<int32_t>& knots, const View& input,
             const View& output) {
  const AxisOrder order = output.memory_order();
  const View source = with_runs_in(job, input, order).permuted(order);
  const View result = output.permuted(order);
  const Buffer table = job.load(job.table(knots));
  command.table = table.address;
  command.knots = knots.size();
  const Shape size = fit_elements(job, result.shape, std::max(source.width, result.width));
  for (const Tile& tile : sim::tiles_of(result.shape, size)) {
    command.count = element_count(tile.size);
    const Buffer in = job.load(source.tile(tile));
    const Buffer out = job.allocate(result.width, command.count);
    command.input = operand(in);
    command.output = operand(out);
    job.emit(command, {in, table}, out);
    job.store(out, result.tile(tile));
  }
}

}  // namespace opsweep::bpu
