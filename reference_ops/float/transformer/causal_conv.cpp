#include "core/ops/transformer/causal_conv.h"

#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/transformer/steps.h"

namespace opsweep {
namespace {

/// One channel of one sample, after its past or after zeros.
std::vector<double> lane_with_history(const NodeView& node, const CausalConv& sizes, int64_t lane) {
  using namespace causal_conv_input;
  std::vector<double> values(sizes.history() + sizes.length);
  for (int64_t i = 0; i < sizes.history() && node.has_input(past_state); ++i) {
    values[i] = node.data(past_state).real(lane * sizes.history() + i);
  }
  const Tensor& input = node.data(x);
  for (int64_t i = 0; i < sizes.length; ++i) {
    values[sizes.history() + i] = input.real(lane * sizes.length + i);
  }
  return values;
}

/// With Swish's own bound. At −∞ the formula gives NaN, and its limit is 0.
Bounded silu_of(const Bounded& x) {
  constexpr double steepest = 1.1;
  const double value = x.value * portable_sigmoid(x.value);
  const Bounded result =
      Bounded(value, x.type, steepest * x.error, steepest * steepest * x.likely_squared)
          .rounded(8, value)
          .rounded(4, x.value);
  return x.value == -INFINITY ? left_open(result) : result;
}

void causal_conv(const NodeView& node, const Emit& emit) {
  using namespace causal_conv_input;
  const CausalConv sizes = causal_conv_of(node);
  const std::vector<double> taps = node.data(weights).reals();
  const DType type = node.input(x).dtype;
  for (int64_t lane = 0; lane < sizes.batch * sizes.channels; ++lane) {
    const int64_t channel = lane % sizes.channels;
    const std::vector<double> values = lane_with_history(node, sizes, lane);
    const double offset = node.has_input(bias) ? node.data(bias).real(channel) : 0;
    for (int64_t position = 0; position < sizes.length; ++position) {
      ProductSum sum;
      for (int64_t tap = 0; tap < sizes.kernel; ++tap) {
        sum.add(values[position + tap * sizes.dilation] * taps[channel * sizes.kernel + tap]);
      }
      sum.add(offset);
      const Bounded total = sum.total(type);
      emit(0, lane * sizes.length + position, sizes.silu ? silu_of(total) : total);
    }
  }
}

void copy_conv_state(const NodeView& node, Outputs out) {
  const CausalConv sizes = causal_conv_of(node);
  for (int64_t lane = 0; lane < sizes.batch * sizes.channels && node.has_output(1); ++lane) {
    const std::vector<double> values = lane_with_history(node, sizes, lane);
    for (int64_t i = 0; i < sizes.history(); ++i) {
      out[1].set_real(lane * sizes.history() + i, values[sizes.length + i]);
    }
  }
}

const bool registered = float_kernels().add({
    {"CausalConvWithState", with_copies(bounded_kernel(causal_conv), copy_conv_state, {1})},
});

}  // namespace
}  // namespace opsweep
