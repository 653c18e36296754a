#include <bit>

#include "core/ops/operands.h"
#include "core/ops/reduction.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/passes.h"

namespace opsweep::npu {
namespace {

const sim::Fault last_tie("npu", "arg_max_takes_last_tie",
                          "Of equal values, ArgMax and ArgMin take the last.");

Shape around(const Shape& shape, size_t axis) {
  const auto [outer, length, inner] = split_around(shape, axis, axis + 1);
  return {outer, length, inner};
}

/// A routine moves elements as they are. If the output has another format, they go through a
/// temporary and then through `convert`.
void call_into(const NodeView& node, Job& job, size_t index, const Format& format,
               const std::function<void(const Data&)>& routine,
               void (*convert)(Job&, const Data&, const Data&)) {
  const Data output = dense_result(node, job, index);
  const Data moved = output.format == format ? output : job.temporary(format, output.shape());
  routine(moved);
  if (output.format != format) {
    convert(job, moved, output);
  }
}

void through_reals(Job& job, const Data& from, const Data& to) {
  map(job, {from}, to, [](Microcode& code) { code.write(code.value(0)); });
}

void rank(const NodeView& node, Job& job, const RankSettings& settings, int64_t kept,
          const Data& input, const Data& indices, const Data& values) {
  const Shape whole = around(input.shape(), node.axis());
  const Shape best{whole[0], kept, whole[2]};
  // Each element may sift through a heap of the best so far.
  const int64_t comparisons = element_count(whole) * std::bit_width(static_cast<uint64_t>(kept));
  call(job, {Routine::rank, {{input, whole}}, {{indices, best}, {values, best}}, 2 * comparisons},
       bytes_of(settings));
}

void lower_arg_extreme(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  rank(node, job,
       {node.node().op == "ArgMax",
        job.config().fault.either(last_tie, flag_of(node, "select_last_index"), true)},
       1, input, dense_result(node, job), job.temporary(input.format, node.output().shape));
}

void lower_top_k(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  const Data indices = node.has_output(1) ? dense_result(node, job, 1)
                                          : job.temporary(wide_integers, node.output().shape);
  const RankSettings settings{node.opset() < 11 || flag_of(node, "largest")};
  call_into(
      node, job, 0, input.format,
      [&](const Data& values) {
        rank(node, job, settings, top_k_count(node), input, indices, values);
      },
      through_reals);
}

void lower_gather(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  const Data indices = job.operand(node, 1);
  call_into(
      node, job, 0, input.format,
      [&](const Data& moved) {
        call(
            job,
            {Routine::gather, {{input, around(input.shape(), node.axis())}, {indices}}, {{moved}}});
      },
      copy);
}

void lower_one_hot(const NodeView& node, Job& job) {
  const Data values = job.operand(node, 2);
  const size_t axis = node.normalised_axis(node.integer("axis"), node.rank(0) + 1);
  const Data indices = job.operand(node, 0);
  const OneHotSettings settings{node.opset() >= 11};
  call_into(
      node, job, 0, values.format,
      [&](const Data& moved) {
        call(job, {Routine::one_hot, {{indices}, {values}}, {{moved, around(moved.shape(), axis)}}},
             bytes_of(settings));
      },
      copy);
}

ScatterSettings scatter_settings(const NodeView& node) {
  using enum ScatterSettings::Reduction;
  static const std::map<std::string, ScatterSettings::Reduction> reductions{
      {"none", none}, {"add", add}, {"mul", multiply}, {"max", maximum}, {"min", minimum}};
  return {node.has("reduction") ? reductions.at(node.text("reduction")) : none};
}

void lower_scatter(const NodeView& node, Job& job) {
  const Data output = dense_result(node, job);
  const auto like_output = [&](size_t index) {
    const Data given = job.operand(node, index);
    if (given.format == output.format) {
      return given;
    }
    Data result = job.temporary(output.format, given.shape());
    through_reals(job, given, result);
    return result;
  };
  const Shape& shape = node.shape(0);
  const int64_t axes = node.shape(1).back();
  const Shape updates{element_count(node.shape(1), 0, node.rank(1) - 1),
                      element_count(shape, axes, shape.size())};
  call(job,
       {Routine::scatter,
        {{like_output(0)},
         {job.integers({shape.begin(), shape.begin() + axes})},
         {job.operand(node, 1)},
         {like_output(2), updates}},
        {{output}}},
       bytes_of(scatter_settings(node)));
}

const char* scatter_needs(const NodeView& node) {
  if (node.has("reduction") && node.text("reduction") == "mean") {
    return "a reduction other than the mean";
  }
  const bool reduces = scatter_settings(node).reduction != ScatterSettings::Reduction::none;
  return reduces && !is_float(node.output().dtype) ? "floats for a reduction" : nullptr;
}

/// The row of the whole cache, seen as [batch, outer, capacity, row], that each update goes to.
Data cache_rows(const NodeView& node, Job& job, int64_t capacity, const Shape& updates) {
  const Data caches =
      reshaped(job, job.counting(updates[0] * updates[1]), {updates[0], updates[1], 1});
  Data rows = job.temporary(wide_integers, updates);
  map(job, {caches, along_axis(job.operand(node, 2), 0, 3), job.counting(updates[2])}, rows,
      [&](Microcode& code) {
        // A start may be negative, and a lane's remainder has its sign.
        const Lane start = combine(Opcode::remainder, code.value(1), capacity) + capacity;
        const Lane position = combine(Opcode::remainder, start + code.value(2), capacity);
        code.write(code.value(0) * capacity + position);
      });
  return rows;
}

/// A linear write never passes the cache's end, so it may wrap as a circular one does.
void lower_tensor_scatter(const NodeView& node, Job& job) {
  const size_t axis = node.axis();
  const Data output = dense_result(node, job);
  const Data cache = job.operand(node, 0);
  const Data update = job.operand(node, 1);
  const int64_t written = update.shape()[axis];
  const auto [caches, capacity, row] = split_around(cache.shape(), axis, axis + 1);
  if (!node.has_input(2) || update.view.bytes() == 0) {
    copy(job, update, output.sliced(axis, 0, written));
    copy(job, cache.sliced(axis, written, capacity - written),
         output.sliced(axis, written, capacity - written));
    return;
  }
  const int64_t batch = cache.shape()[0];
  call(job,
       {Routine::scatter,
        {{converted(job, cache, output.format)},
         {job.integers({caches * capacity})},
         {cache_rows(node, job, capacity, {batch, caches / batch, written})},
         {converted(job, update, output.format), {caches * written, row}}},
        {{output}}},
       bytes_of(ScatterSettings()));
}

const bool registered = lowerings().add({
    {"ArgMax", {lower_arg_extreme}},
    {"ArgMin", {lower_arg_extreme}},
    {"Gather", {.lower = lower_gather, .streams_parameters = true}},
    {"OneHot", {.lower = lower_one_hot, .streams_parameters = true}},
    {"ScatterND", {lower_scatter, scatter_needs, true}},
    {"TensorScatter", {.lower = lower_tensor_scatter, .streams_parameters = true}},
    {"TopK", {lower_top_k}},
});

}  // namespace
}  // namespace opsweep::npu
