#include "core/ops/normalisation.h"

#include <numeric>

#include "core/ops/transformer/rms_norm.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/passes.h"
#include "models/npu/hw/rounding.h"

namespace opsweep::npu {
namespace {

const sim::Fault no_epsilon("npu", "epsilon_is_ignored",
                            "A norm always adds 1e-5 to its variance.");

/// The input less its mean, over its deviation, both taken along the axes from `first_axis` on.
Data standardised(const NodeView& node, Job& job, const Data& input, size_t first_axis) {
  std::vector<size_t> axes(input.view.rank() - first_axis);
  std::iota(axes.begin(), axes.end(), first_axis);
  const int64_t count = element_count(input.shape(), first_axis, input.view.rank());
  const Data mean = summary_of(job, input, axes, wide_reals);
  reduce(job, {input}, input.shape(), mean,
         [&](Microcode& code) { code.write(code.total(code.value(0)) / count); });
  const Data inverse = summary_of(job, input, axes, wide_reals);
  reduce(job, {input, mean}, input.shape(), inverse, [&](Microcode& code) {
    const Lane centred = code.value(0) - code.value(1);
    const Lane variance = code.total(centred * centred) / count;
    code.write(1 / apply(Function::sqrt, variance + job.config().fault.either<double>(
                                                        no_epsilon, node.real("epsilon"), 1e-5)));
  });
  Data result = job.temporary(wide_reals, input.shape(), input.view.memory_order());
  map(job, {input, mean, inverse}, result,
      [](Microcode& code) { code.write((code.value(0) - code.value(1)) * code.value(2)); });
  return result;
}

Data channel_values(const NodeView& node, Job& job, size_t index) {
  return along_axis(job.operand(node, index), 1, node.rank(0));
}

void scale_and_shift(Microcode& code) { code.write(code.value(0) * code.value(1) + code.value(2)); }

void lower_instance_norm(const NodeView& node, Job& job) {
  const Data standard = standardised(node, job, job.operand(node, 0), 2);
  map(job, {standard, channel_values(node, job, 1), channel_values(node, job, 2)}, job.result(node),
      scale_and_shift);
}

void lower_layer_norm(const NodeView& node, Job& job) {
  const Data standard = standardised(node, job, job.operand(node, 0), node.axis());
  const Data bias = node.has_input(2) ? job.operand(node, 2) : job.reals({0});
  map(job, {standard, job.operand(node, 1), bias}, job.result(node), scale_and_shift);
}

void lower_rms_norm(const NodeView& node, Job& job) {
  const RmsNorm norm = rms_norm_of(node);
  const Steps rounded = Steps::of(node, job.numerics());
  const Data input = job.operand(node, 0);
  std::vector<size_t> axes(input.view.rank() - node.axis());
  std::iota(axes.begin(), axes.end(), node.axis());
  const double count = narrowed(static_cast<double>(norm.length), rounded.type);
  const double epsilon = job.config().fault.either(no_epsilon, norm.epsilon, 1e-5);
  const Data root = summary_of(job, input, axes, rounded.format());
  reduce(job, {input}, input.shape(), root, [&](Microcode& code) {
    const Lane x = code.value(0);
    const Lane mean = rounded(code.total(rounded(x * x), rounded) / count);
    code.write(apply(Function::sqrt, rounded(mean + epsilon)));
  });
  map(job, {input, root, job.operand(node, 1)}, job.result(node), [&](Microcode& code) {
    const Lane normalised = rounded(code.value(0) / code.value(1));
    code.write(rounded(normalised * code.value(2)));
  });
}

const char* rms_norm_needs(const NodeView& node) {
  return rms_norm_of(node).stash_type == DType::float64 ? "a stash_type of at most float32"
                                                        : nullptr;
}

void lower_batch_norm(const NodeView& node, Job& job) {
  const Data gains = channel_values(node, job, 1);
  const Data factors = job.temporary(wide_reals, gains.shape());
  map(job, {gains, channel_values(node, job, 4)}, factors, [&](Microcode& code) {
    code.write(1 / apply(Function::sqrt, code.value(1) + node.real("epsilon")) * code.value(0));
  });
  map(job,
      {job.operand(node, 0), channel_values(node, job, 3), factors, channel_values(node, job, 2)},
      job.result(node), [](Microcode& code) {
        code.write((code.value(0) - code.value(1)) * code.value(2) + code.value(3));
      });
}

const char* batch_norm_needs(const NodeView& node) {
  return normalises_by_batch(node) || node.rank(0) < 2 || node.rank(1) != 1
             ? "given statistics for each channel"
             : nullptr;
}

void lower_lp_norm(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  const Data norm = summary_of(job, input, {node.axis()}, wide_reals);
  reduce(job, {input}, input.shape(), norm, [&](Microcode& code) {
    const Lane x = code.value(0);
    code.write(node.integer("p") == 1 ? code.total(absolute(x))
                                      : apply(Function::sqrt, code.total(x * x)));
  });
  map(job, {input, norm}, job.result(node), [](Microcode& code) {
    const Lane divisor = code.value(1);
    code.write(choose(equal(divisor, 0), 0, code.value(0) / divisor));
  });
}

/// The squares get a rim of zeros along the channels, and a window slides over them.
void lower_lrn(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  const size_t rank = input.view.rank();
  const int64_t size = node.integer("size");
  const int64_t channels = input.shape()[1];
  const int64_t before = std::min((size - 1) / 2, channels);
  const int64_t after = std::min(size / 2, channels);
  Shape padded = input.shape();
  padded[1] += before + after;
  const Data squares = job.temporary(wide_reals, padded, input.view.memory_order());
  fill(job, squares.sliced(1, 0, before), 0.0);
  fill(job, squares.sliced(1, before + channels, after), 0.0);
  map(job, {input}, squares.sliced(1, before, channels), [](Microcode& code) {
    const Lane x = code.value(0);
    code.write(x * x);
  });
  Stream centre{input, std::vector<Stream::Move>(rank + 1)};
  for (size_t axis = 0; axis < rank; ++axis) {
    centre.moves[axis] = {axis, 1};
  }
  Stream window{squares, centre.moves};
  window.moves.back() = {1, 1};
  run_loops(job, {window, centre}, {before + 1 + after}, job.result(node), [&](Microcode& code) {
    const Lane sum = code.total(code.value(0));
    const Lane base = node.real("bias") + node.real("alpha") / static_cast<double>(size) * sum;
    code.write(code.value(1) / power(base, node.real("beta")));
  });
}

const bool registered = lowerings().add({
    {"BatchNormalization", {lower_batch_norm, batch_norm_needs, true}},
    {"InstanceNormalization", {.lower = lower_instance_norm, .streams_parameters = true}},
    {"LayerNormalization",
     {lower_layer_norm,
      [](const NodeView& node) {
        return node.output_count() > 1 ? "to give no statistics" : nullptr;
      },
      true}},
    {"LpNormalization", {lower_lp_norm}},
    {"LRN", {lower_lrn}},
    {"RMSNormalization", {lower_rms_norm, rms_norm_needs, true}},
});

}  // namespace
}  // namespace opsweep::npu
