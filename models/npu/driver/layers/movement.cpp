#include <algorithm>
#include <utility>

#include "core/ops/blocks.h"
#include "core/ops/constants.h"
#include "core/ops/extents.h"
#include "core/ops/reshaping.h"
#include "core/ops/slicing.h"
#include "models/npu/driver/lowering.h"

namespace opsweep::npu {
namespace {

Data permuted(const Data& data, const std::vector<int64_t>& order) {
  return data.seen_as(data.view.permuted({order.begin(), order.end()}));
}

/// An output in row-major order, seen in another shape.
Data result_as(const NodeView& node, Job& job, const Shape& shape) {
  return reshaped(job, dense_result(node, job), shape);
}

void lower_reshape(const NodeView& node, Job& job) {
  job.deliver(node, 0, reshaped(job, job.operand(node, 0), node.output().shape));
}

void lower_transpose(const NodeView& node, Job& job) {
  job.deliver(node, 0, permuted(job.operand(node, 0), permutation_of(node)));
}

void lower_block_shuffle(const NodeView& node, Job& job) {
  const BlockShuffle shuffle = block_shuffle_of(node);
  const Data blocks = permuted(reshaped(job, job.operand(node, 0), shuffle.shape), shuffle.order);
  copy(job, blocks, reshaped(job, job.result(node), blocks.shape()));
}

void lower_slice(const NodeView& node, Job& job) {
  Data data = job.operand(node, 0);
  size_t axis = 0;
  for (const auto& [start, step, count] : slicing_of(node)) {
    data = data.sliced(axis++, count > 0 ? start : 0, count, count > 1 ? step : 1);
  }
  job.deliver(node, 0, data);
}

void lower_concat(const NodeView& node, Job& job) {
  const Data output = job.result(node);
  int64_t offset = 0;
  for (size_t i = 0; i < node.input_count(); ++i) {
    const int64_t length = node.shape(i)[node.axis()];
    copy(job, job.operand(node, i), output.sliced(node.axis(), offset, length));
    offset += length;
  }
}

void lower_split(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  int64_t offset = 0;
  for (size_t i = 0; i < node.output_count(); ++i) {
    const int64_t length = node.output(i).shape[node.axis()];
    job.deliver(node, i, input.sliced(node.axis(), length > 0 ? offset : 0, length));
    offset += length;
  }
}

void lower_expand(const NodeView& node, Job& job) {
  copy(job, job.operand(node, 0), job.result(node));
}

void lower_tile(const NodeView& node, Job& job) {
  Data input = job.operand(node, 0);
  Data output = job.result(node);
  if (output.view.bytes() == 0) {
    return;
  }
  for (size_t axis = input.view.rank(); axis-- > 0;) {
    output.view = output.view.split(axis, output.shape()[axis] / input.shape()[axis]);
    input.view = input.view.with_axis(axis);
  }
  copy(job, input, output);
}

/// The position within [0, size) that a mode other than `constant` gives one outside.
int64_t padded_from(const std::string& mode, int64_t position, int64_t size) {
  if (mode == "edge" || size == 1) {
    return position < 0 ? 0 : size - 1;
  }
  const int64_t period = mode == "wrap" ? size : 2 * (size - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

/// Fills the positions [first, last) of an axis from its `size` positions at `inner`, in runs.
void repeat_along(Job& job, const Data& data, size_t axis, const std::string& mode, int64_t inner,
                  int64_t size, int64_t first, int64_t last) {
  const auto source = [&](int64_t position) {
    return inner + padded_from(mode, position - inner, size);
  };
  for (int64_t count = 1; first < last; first += count) {
    const int64_t step = first + 1 < last ? source(first + 1) - source(first) : 1;
    for (count = 1;
         first + count < last && source(first + count) == source(first) + count * step;) {
      ++count;
    }
    copy(job, data.sliced(axis, source(first), count, step), data.sliced(axis, first, count));
  }
}

/// Copies what is kept, and then widens it along one axis after another.
void lower_pad(const NodeView& node, Job& job) {
  const std::vector<PadAxis> padding = padding_of(node);
  const Data output = job.result(node);
  Data kept = job.operand(node, 0);
  Tile done{Shape(padding.size()), kept.shape()};
  for (size_t axis = 0; axis < padding.size(); ++axis) {
    const auto [begin, end] = padding[axis];
    done.start[axis] = std::max<int64_t>(begin, 0);
    done.size[axis] = std::max<int64_t>(
        done.size[axis] + std::min<int64_t>(begin, 0) + std::min<int64_t>(end, 0), 0);
    kept = kept.sliced(axis, std::max<int64_t>(-begin, 0), done.size[axis]);
  }
  const Tensor filler = pad_value(node);
  const Lane value = is_float(filler.dtype()) ? Lane(filler.real(0)) : Lane(filler.integer(0));
  if (kept.view.bytes() == 0) {
    fill(job, output, value);
    return;
  }
  copy(job, kept, output.seen_as(output.view.tile(done)));
  for (size_t axis = 0; axis < padding.size(); ++axis) {
    const int64_t inner = std::exchange(done.start[axis], 0);
    const int64_t size = std::exchange(done.size[axis], output.shape()[axis]);
    const Data widened = output.seen_as(output.view.tile(done));
    for (const auto& [first, last] :
         {std::pair<int64_t, int64_t>(0, inner), {inner + size, done.size[axis]}}) {
      if (node.text("mode") == "constant") {
        fill(job, widened.sliced(axis, first, last - first), value);
      } else {
        repeat_along(job, widened, axis, node.text("mode"), inner, size, first, last);
      }
    }
  }
}

/// For a node whose result the driver knows: a table, or one element to repeat.
Lowering known(Tensor (*values)(const NodeView&)) {
  return {[values](const NodeView& node, Job& job) {
    const Tensor tensor = values(node);
    const Data table{job.upload(tensor.bytes(), size_of(tensor.dtype())),
                     format_for(tensor.type())};
    copy(job, table, result_as(node, job, {node.output().elements()}));
  }};
}

Tensor repeated_value(const NodeView& node) {
  return node.has("value") ? node.tensor("value") : Tensor({DType::float32, {1}});
}

const char* dropout_needs(const NodeView& node) {
  return node.has_output(1) || node.has_input(2) ? "to be without a mask and a training mode"
                                                 : nullptr;
}

const bool registered = lowerings().add({
    {"Concat", {lower_concat}},
    {"Constant", known(constant_value)},
    {"ConstantOfShape", known(repeated_value)},
    {"DepthToSpace", {lower_block_shuffle}},
    {"Dropout", {lower_reshape, dropout_needs}},
    {"Expand", {lower_expand}},
    {"Flatten", {lower_reshape}},
    {"Identity", {lower_reshape}},
    {"Pad", {lower_pad}},
    {"Reshape", {lower_reshape}},
    {"Shape",
     known([](const NodeView& node) { return Tensor::of_list(reported_dimensions(node)); })},
    {"Size",
     known([](const NodeView& node) { return Tensor::of_list({node.input(0).elements()}); })},
    {"Slice", {lower_slice}},
    {"SpaceToDepth", {lower_block_shuffle}},
    {"Split", {lower_split}},
    {"Squeeze", {lower_reshape}},
    {"Tile", {lower_tile}},
    {"Transpose", {lower_transpose}},
    {"Unsqueeze", {lower_reshape}},
});

}  // namespace
}  // namespace opsweep::npu
