#include "core/ops/transformer/rotary.h"

#include "models/npu/driver/heads.h"
#include "models/npu/driver/lowering.h"

namespace opsweep::npu {
namespace {

/// A cache's row for each token, as [batch or 1, 1, positions, pairs].
Data rows_for_tokens(const NodeView& node, Job& job, size_t index) {
  Data rows = job.operand(node, index);
  if (node.has_input(rotary_input::position_ids)) {
    const Data cache = rows;
    const Data positions = job.operand(node, rotary_input::position_ids);
    const Shape& tokens = positions.shape();
    rows = job.temporary(cache.format, {tokens[0], tokens[1], cache.shape()[1]});
    call(job,
         {Routine::gather, {{cache, padded_to_rank(cache.shape(), 3)}, {positions}}, {{rows}}});
  }
  return rows.seen_as(rows.view.with_axis(1));
}

void lower_rotary(const NodeView& node, Job& job) {
  constexpr size_t within_head = 3;
  const Rotary rotary = rotary_of(node);
  const Data input = as_heads(job.operand(node, rotary_input::x), rotary.input);
  const Data output = as_heads(job.result(node), rotary.input);
  const int64_t step = rotary.interleaved ? 2 : 1;
  const int64_t gap = rotary.interleaved ? 1 : rotary.pairs;
  const auto firsts = [&](const Data& data) {
    return data.sliced(within_head, 0, rotary.pairs, step);
  };
  const auto seconds = [&](const Data& data) {
    return data.sliced(within_head, gap, rotary.pairs, step);
  };
  const Data cosines = rows_for_tokens(node, job, rotary_input::cos_cache);
  const Data sines = rows_for_tokens(node, job, rotary_input::sin_cache);
  const Steps rounded = Steps::of(node, job.numerics());
  // Each half of the result joins the pairs' two elements, each times a factor.
  const auto turn = [&](const Data& of_first, Opcode join, const Data& of_second, const Data& to) {
    map(job, {firsts(input), of_first, seconds(input), of_second}, to, [&](Microcode& code) {
      const Lane left = rounded(code.value(0) * code.value(1));
      const Lane right = rounded(code.value(2) * code.value(3));
      code.write(rounded(combine(join, left, right)));
    });
  };
  turn(cosines, Opcode::subtract, sines, firsts(output));
  turn(sines, Opcode::add, cosines, seconds(output));
  const int64_t turned = 2 * rotary.pairs;
  const int64_t rest = rotary.input.size - turned;
  copy(job, input.sliced(within_head, turned, rest), output.sliced(within_head, turned, rest));
}

const char* rotary_needs(const NodeView& node) {
  return touches_codes(node) ? "floats, not codes" : nullptr;
}

const bool registered = lowerings().add({{"RotaryEmbedding", {lower_rotary, rotary_needs, true}}});

}  // namespace
}  // namespace opsweep::npu
