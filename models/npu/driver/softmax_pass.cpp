#include "models/npu/driver/passes.h"

namespace opsweep::npu {
namespace {

const sim::Fault zero_floor(
    "npu", "softmax_maximum_starts_at_zero",
    "The search for the largest value starts from 0, so very negative rows underflow.");

}  // namespace

SoftmaxSummary summarise_softmax(Job& job, const Data& input, const std::vector<size_t>& axes,
                                 Steps rounded) {
  const Data largest = summary_of(job, input, axes, rounded.format());
  reduce(job, {input}, input.shape(), largest, [&](Microcode& code) {
    code.write(code.fold(job.config().fault.either(zero_floor, -HUGE_VAL, 0),
                         [&](Lane held) { return maximum(held, code.value(0)); }));
  });
  const Data sum = summary_of(job, input, axes, rounded.format());
  reduce(job, {input, largest}, input.shape(), sum, [&](Microcode& code) {
    const Lane below = rounded(code.value(0) - code.value(1));
    code.write(code.total(rounded(apply(Function::exp, below)), rounded));
  });
  return {largest, sum};
}

}  // namespace opsweep::npu
