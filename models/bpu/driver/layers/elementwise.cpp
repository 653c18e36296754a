#include "core/ops/binary.h"
#include "core/ops/unary.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

/// How many of the unit's loops a broadcast needs: one for each stretch of axes that repeat alike.
int64_t loops_needed(const NodeView& node) {
  const Shape& output = node.output().shape;
  const Shape a = padded_to_rank(aligned_shape(node, 0), output.size());
  const Shape b = padded_to_rank(aligned_shape(node, 1), output.size());
  int64_t loops = 0;
  std::optional<std::pair<bool, bool>> current;
  for (size_t axis = 0; axis < output.size(); ++axis) {
    const std::pair repeats(a[axis] == 1, b[axis] == 1);
    if (output[axis] > 1 && current != repeats) {
      current = repeats;
      ++loops;
    }
  }
  return loops;
}

void admit_binary(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
  admission.require(!node.is_constant(0) || !node.is_constant(1), "a feature map among the inputs");
  admission.at_most("broadcast loops", loops_needed(node), ElementwiseCommand::levels);
}

void lower_binary(const NodeView& node, Job& job, const ElementwiseCommand& command) {
  const View a = job.input(node, 0);
  View b = job.input(node, 1);
  while (b.rank() < aligned_shape(node, 1).size()) {
    b = b.with_axis(b.rank());
  }
  combine(job, command, a, b, job.output(node));
}

void lower_add(const NodeView& node, Job& job) {
  const double step = node.output().scale();
  lower_binary(node, job,
               {.blend = encode_blend(node.input(0).scale() / step, node.input(1).scale() / step)});
}

void lower_mul(const NodeView& node, Job& job) {
  const Scale scale =
      encode_scale(node.input(0).scale() * node.input(1).scale() / node.output().scale());
  lower_binary(node, job,
               {.blend = {scale.multiplier, 0, scale.shift}, .combination = Combination::product});
}

void lower_clamp(const NodeView& node, Job& job, ClipBounds bounds) {
  const Scale scale = encode_rescale(node.input(0), node.output());
  const View input = job.input(node, 0);
  combine(job,
          {.blend = {scale.multiplier, 0, scale.shift},
           .low = encode_value(bounds.low, node.output()),
           .high = encode_value(bounds.high, node.output())},
          input, std::nullopt, job.output(node));
}

void admit_relu(const Admission& admission) {
  admission.codes();
  admission.feature_maps();
}

void admit_clip(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
  for (const size_t bound : {1, 2}) {
    admission.require(!node.has_input(bound) || node.is_constant(bound), "constant bounds");
  }
}

const bool registered = lowerings().add({
    {"Add", {admit_binary, lower_add}},
    {"Mul", {admit_binary, lower_mul}},
    {"Relu", {admit_relu, [](auto& node, Job& job) { lower_clamp(node, job, {0, INFINITY}); }}},
    {"Clip", {admit_clip, [](auto& node, Job& job) { lower_clamp(node, job, clip_bounds(node)); }}},
});

}  // namespace
}  // namespace opsweep::bpu
