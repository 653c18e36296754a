// Layers that cut, pad, repeat or shuffle a tensor, all as strided views of it.

#include <algorithm>

#include "core/ops/blocks.h"
#include "core/ops/slicing.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

Scale rescale_of(const NodeView& node) { return encode_rescale(node.input(0), node.output()); }

void admit_slice(const Admission& admission) {
  admission.codes();
  admission.feature_maps(1, capacity::any_rank);
}

void lower_slice(const NodeView& node, Job& job) {
  View input = job.input(node, 0);
  size_t axis = 0;
  for (const SliceAxis& slice : slicing_of(node)) {
    input = input.sliced(axis++, slice.start, slice.count, slice.step);
  }
  copy(job, input, job.output(node), rescale_of(node));
}

void admit_pad(const Admission& admission) {
  admission.codes();
  admission.feature_maps();
  admission.require(admission.node().text("mode") == "constant", "padding with a constant");
  admission.constants({2}, "padding");
}

/// Axis by axis, fills the two margins and narrows to what lies between them.
void lower_pad(const NodeView& node, Job& job) {
  const int32_t code = encode_value(pad_value(node).real(0), node.output());
  View input = job.input(node, 0);
  View output = job.output(node);
  size_t axis = 0;
  for (const PadAxis& pad : padding_of(node)) {
    const int64_t size = output.shape[axis];
    const int64_t first = std::clamp<int64_t>(pad.begin, 0, size);
    const int64_t end = std::clamp(pad.begin + input.shape[axis], first, size);
    fill(job, code, output.sliced(axis, 0, first));
    fill(job, code, output.sliced(axis, end, size - end));
    input = input.sliced(axis, first - pad.begin, end - first);
    output = output.sliced(axis++, first, end - first);
  }
  copy(job, input, output, rescale_of(node));
}

/// The input is read again and again by one loop.
void admit_one_repeat(const Admission& admission) {
  const Shape& output = admission.node().output().shape;
  const Shape input = padded_to_rank(admission.node().shape(0), output.size());
  const auto [rest, rest_of_output] = std::ranges::mismatch(input, output);
  admission.require(rest == input.end() || std::equal(rest + 1, input.end(), rest_of_output + 1),
                    "repeats along one axis alone");
}

void admit_expand(const Admission& admission) {
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
  admit_one_repeat(admission);
}

void admit_tile(const Admission& admission) {
  admission.codes();
  admission.feature_maps();
  admit_one_repeat(admission);
}

void lower_repeat(const NodeView& node, Job& job) {
  View output = job.output(node);
  View input = job.input(node, 0).with_rank(output.rank());
  const size_t axis = std::ranges::mismatch(input.shape, output.shape).in1 - input.shape.begin();
  if (axis < input.rank() && input.shape[axis] > 1) {
    output = output.split(axis, output.shape[axis] / input.shape[axis]);
    input = input.with_axis(axis);
  }
  const AxisOrder order = output.memory_order();
  combine(job, {.blend = as_blend(rescale_of(node))}, input.permuted(order), std::nullopt,
          output.permuted(order));
}

void admit_blocks(const Admission& admission) {
  admission.codes();
  admission.feature_maps();
  admission.within("block size", admission.node().integer("blocksize"), 2, 2);
}

void admit_depth_to_space(const Admission& admission) {
  admit_blocks(admission);
  admission.require(admission.node().output().shape[1] % 4 == 0, "whole words of output channels");
}

/// A view with each axis cut into consecutive axes of a finer shape.
View refined(const View& view, const Shape& finer) {
  View result{view.address, view.width, finer, std::vector<int64_t>(finer.size())};
  size_t coarse = view.rank() - 1;
  int64_t inside = 1;
  for (size_t axis = finer.size(); axis-- > 0;) {
    for (; inside == view.shape[coarse] && coarse > 0; --coarse) {
      inside = 1;
    }
    result.strides[axis] = inside * view.strides[coarse];
    inside *= finer[axis];
  }
  return result;
}

void lower_blocks(const NodeView& node, Job& job) {
  const BlockShuffle shuffle = block_shuffle_of(node);
  const View input = refined(job.input(node, 0), shuffle.shape)
                         .permuted({shuffle.order.begin(), shuffle.order.end()});
  copy(job, input, refined(job.output(node), input.shape), rescale_of(node));
}

const bool registered = lowerings().add({
    {"Slice", {admit_slice, lower_slice}},
    {"Pad", {admit_pad, lower_pad}},
    {"Expand", {admit_expand, lower_repeat}},
    {"Tile", {admit_tile, lower_repeat}},
    {"DepthToSpace", {admit_depth_to_space, lower_blocks}},
    {"SpaceToDepth", {admit_blocks, lower_blocks}},
});

}  // namespace
}  // namespace opsweep::bpu
