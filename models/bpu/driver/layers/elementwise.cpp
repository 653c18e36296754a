// Layers of one feature map on the elementwise unit.

#include <algorithm>
#include <cmath>

#include "core/ops/operands.h"
#include "core/ops/unary.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

const sim::Fault clamp_in_place(
    "bpu", "clamp_in_place_spoils_its_input",
    "A Relu or Clip writes over its input, though a later node reads that.",
    {.reach = Reach::graph});

void admit_image(const Admission& admission) {
  admission.codes();
  admission.feature_maps();
}

void admit_any_rank(const Admission& admission) {
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
}

void admit_clip(const Admission& admission) {
  admit_any_rank(admission);
  admission.constants({1, 2}, "bounds");
}

void lower_clamp(const NodeView& node, Job& job, ClipBounds bounds) {
  const View input = job.input(node, 0);
  job.config().fault.inject(clamp_in_place, [&] {
    if (node.input(0).dtype == node.output().dtype) {
      job.alias(node, 0, input);
    }
  });
  combine(job,
          {.blend = as_blend(encode_rescale(node.input(0), node.output())),
           .low = encode_value(bounds.low, node.output()),
           .high = encode_value(bounds.high, node.output())},
          input, std::nullopt, job.output_like_inputs(node));
}

/// A table would draw a ramp across each step. So one pass finds the whole number, times `sign`,
/// and another gives it the output's scale.
void lower_steps(const NodeView& node, Job& job, const ElementwiseCommand& to_whole, double sign) {
  const View input = job.input(node, 0);
  const View whole = job.scratch(4, input.shape, input.memory_order());
  combine(job, to_whole, input, std::nullopt, whole);
  combine(job, {.blend = as_blend(encode_scale(sign / node.output().scale()))}, whole, std::nullopt,
          job.output_like_inputs(node));
}

/// With a sign of −1 this is Ceil, as −Floor(−x).
auto rounding(Combination combination, double sign = 1) {
  return [=](const NodeView& node, Job& job) {
    const Scale to_real = encode_scale(sign * node.input(0).scale());
    lower_steps(node, job, {.blend = as_blend(to_real), .combination = combination}, sign);
  };
}

void lower_sign(const NodeView& node, Job& job) {
  lower_steps(node, job, {.low = -1, .high = 1}, 1);
}

void admit_batch_normalisation(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.require(node.output_count() == 1 && !flag_of(node, "training_mode"),
                    "inference, with no statistics as outputs");
  admit_image(admission);
  admission.constants({1, 2, 3, 4}, "statistics");
  admission.require(node.rank(1) == 1, "one set of statistics for each channel");
}

void lower_batch_normalisation(const NodeView& node, Job& job) {
  const std::vector<double> gains = decode_constant(node, 1);
  const std::vector<double> biases = decode_constant(node, 2);
  const std::vector<double> means = decode_constant(node, 3);
  const std::vector<double> variances = decode_constant(node, 4);
  const double step = node.output().scale();
  std::vector<double> slopes;
  double steepest = 0;
  for (size_t c = 0; c < gains.size(); ++c) {
    slopes.push_back(gains[c] / std::sqrt(variances[c] + node.real("epsilon")));
    steepest = std::max(steepest, std::abs(slopes[c] * node.input(0).scale() / step));
  }
  const int32_t shift = std::min(encode_scale(steepest).shift, 32);
  const int32_t offset_bits = std::min(shift, 8);
  std::vector<Affine> records;
  for (size_t c = 0; c < gains.size(); ++c) {
    const double offset = (biases[c] - means[c] * slopes[c]) / step;
    records.push_back({encode_integer(std::ldexp(slopes[c] * node.input(0).scale() / step, shift)),
                       encode_integer(std::ldexp(offset, offset_bits))});
  }
  const View input = job.input(node, 0);
  const View table = job.table(records).with_axis(1).with_axis(1);
  combine(job,
          {.blend = {0, 1 << (shift - offset_bits), shift}, .combination = Combination::affine},
          input, table, job.output_like_inputs(node));
}

const bool registered = lowerings().add({
    {"Relu", {admit_image, [](auto& node, Job& job) { lower_clamp(node, job, {0, INFINITY}); }}},
    {"Clip", {admit_clip, [](auto& node, Job& job) { lower_clamp(node, job, clip_bounds(node)); }}},
    {"Floor", {admit_any_rank, rounding(Combination::floor)}},
    {"Ceil", {admit_any_rank, rounding(Combination::floor, -1)}},
    {"Round", {admit_any_rank, rounding(Combination::blend)}},
    {"Sign", {admit_any_rank, lower_sign}},
    {"BatchNormalization", {admit_batch_normalisation, lower_batch_normalisation}},
});

}  // namespace
}  // namespace opsweep::bpu
