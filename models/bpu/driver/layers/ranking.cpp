#include <algorithm>

#include "core/ops/operands.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

constexpr int key_width = 4;

/// Views with the ranked axis last.
struct Ranking {
  View input;
  std::optional<View> values;
  View indices;
  /// Gives the order and the values' scale.
  RankCommand command;
};

View stretch_of(const View& view, Tile lanes, int64_t first, int64_t count) {
  lanes.start.push_back(first);
  lanes.size.push_back(count);
  return view.tile(lanes);
}

/// The best `command.count` keys of some lanes that come after `earlier`, a stretch at a time.
Buffer best_keys(Job& job, RankCommand command, const View& input, const Tile& lanes,
                 const Buffer& earlier, int64_t stretch) {
  Buffer best;
  for (int64_t first = 0; first < input.shape.back(); first += stretch) {
    command.first_index = first;
    command.length = std::min(stretch, input.shape.back() - first);
    const Buffer in = job.load(stretch_of(input, lanes, first, command.length));
    const Buffer out = job.allocate(key_width, int64_t{command.lanes} * command.count);
    command.input = operand(in);
    command.best = operand(best);
    command.earlier = operand(earlier);
    command.output = operand(out);
    job.emit(command, {in, best, earlier}, out);
    best = out;
    command.kept = command.count;
  }
  return best;
}

void store_decoded(Job& job, RankCommand command, Ranked result, const Buffer& keys,
                   const View& output) {
  const Buffer out = job.allocate(output.width, element_count(output.shape));
  command.best = operand(keys);
  command.kept = command.count;
  command.taken = 0;
  command.result = result;
  command.output = operand(out);
  job.emit(command, {keys}, out);
  job.store(out, output);
}

/// More results than a buffer holds take several rounds, each going on where the last ended.
void rank(Job& job, const Ranking& ranking) {
  const View& input = ranking.input;
  const int64_t wanted = ranking.indices.shape.back();
  const int64_t stretch = std::min(input.shape.back(), job.buffer_bytes() / input.width);
  const int64_t round = std::min(wanted, job.buffer_bytes() / ranking.indices.width);
  const int64_t lane_bytes = std::max(stretch * input.width, round * ranking.indices.width);
  const Shape extent(input.shape.begin(), input.shape.end() - 1);
  const Shape size = sim::fit_outer_first(extent, [&](const Shape& tile) {
    return element_count(tile) * lane_bytes <= job.buffer_bytes();
  });
  for (const Tile& lanes : sim::tiles_of(extent, size)) {
    RankCommand command = ranking.command;
    command.lanes = element_count(lanes.size);
    Buffer keys;
    for (int64_t first = 0; first < wanted; first += round) {
      command.count = std::min(round, wanted - first);
      keys = best_keys(job, command, input, lanes, keys, stretch);
      if (ranking.values) {
        store_decoded(job, command, Ranked::values, keys,
                      stretch_of(*ranking.values, lanes, first, command.count));
      }
      store_decoded(job, command, Ranked::indices, keys,
                    stretch_of(ranking.indices, lanes, first, command.count));
      command.taken = command.count;
    }
  }
}

AxisOrder with_axis_last(const NodeView& node) {
  AxisOrder order = sim::row_major(node.rank(0));
  std::erase(order, node.axis());
  order.push_back(node.axis());
  return order;
}

void admit_arg(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.input_codes();
  admission.feature_maps();
  admission.require(node.axis() == 1, "a search along the channels");
  admission.at_most("channels", node.shape(0)[1], capacity::channels - 1);
}

auto finding(bool smallest) {
  return [=](const NodeView& node, Job& job) {
    const AxisOrder order = with_axis_last(node);
    const View input = with_contiguous_rows(job, job.input(node, 0).permuted(order));
    rank(job, {.input = input,
               .indices = job.output(node).permuted(order),
               .command = {.smallest = smallest, .last_wins = flag_of(node, "select_last_index")}});
  };
}

void admit_top_k(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.input_codes();
  admission.feature_maps(1, capacity::loop_levels);
  admission.require(node.output().quantisation.has_value(), "quantised values");
  admission.require(node.opset() < 11 || flag_of(node, "sorted"), "sorted results");
}

void lower_top_k(const NodeView& node, Job& job) {
  const AxisOrder order = with_axis_last(node);
  const View input = with_contiguous_rows(job, job.input(node, 0).permuted(order));
  const View values = job.output(node, 0, order);
  const View indices =
      node.has_output(1) ? job.output(node, 1, order) : job.scratch(8, values.shape, order);
  rank(job, {.input = input,
             .values = values.permuted(order),
             .indices = indices.permuted(order),
             .command = {.scale = encode_rescale(node.input(0), node.output()),
                         .smallest = node.opset() >= 11 && !flag_of(node, "largest")}});
}

const bool registered = lowerings().add({
    {"ArgMax", {admit_arg, finding(false)}},
    {"ArgMin", {admit_arg, finding(true)}},
    {"TopK", {admit_top_k, lower_top_k}},
});

}  // namespace
}  // namespace opsweep::bpu
