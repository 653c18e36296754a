#include "reference_ops/float/transformer/rotary.h"

#include "core/float_format.h"
#include "core/ops/transformer/rotary.h"
#include "reference_ops/float/copying.h"
#include "reference_ops/float/transformer/steps.h"

namespace opsweep {
namespace {

int64_t cache_row(const NodeView& node, int64_t token) {
  using namespace rotary_input;
  if (!node.has_input(position_ids)) {
    return token;
  }
  const int64_t row = node.data(position_ids).integer(token);
  const int64_t rows = node.shape(cos_cache)[0];
  node.require(0 <= row && row < rows, "position {} is outside the caches' {} rows", row, rows);
  return row;
}

void rotate(const NodeView& node, Outputs out) {
  copy_elements(node.data(0), 0, out[0], 0, out[0].size());
  for_each_turned(node,
                  [&](int64_t offset, double a, double b) { out[0].set_real(offset, a + b); });
}

/// That of a sum of two products. The elements that are not turned are exact.
std::vector<double> rotary_tolerance(const NodeView& node, const Tensor& expected) {
  const FloatFormat format = format_of(expected.dtype());
  std::vector<double> bounds(expected.size());
  for_each_turned(node, [&](int64_t offset, double a, double b) {
    ProductSum sum;
    sum.add(a);
    sum.add(b);
    const Bounded result = sum.total(expected.dtype());
    bounds[offset] = result.error + (std::isfinite(result.value) ? format.ulp(result.value) : 0);
  });
  return bounds;
}

const bool registered = float_kernels().add({{"RotaryEmbedding", {rotate, rotary_tolerance}}});

}  // namespace

void for_each_turned(const NodeView& node,
                     const std::function<void(int64_t, double, double)>& take) {
  using namespace rotary_input;
  const Rotary rotary = rotary_of(node);
  const Tensor& input = node.data(x);
  const Tensor& cosines = node.data(cos_cache);
  const Tensor& sines = node.data(sin_cache);
  const auto turn = [&](int64_t start, int64_t angles) {
    for (int64_t pair = 0; pair < rotary.pairs; ++pair) {
      const int64_t first = start + rotary.first(pair);
      const int64_t second = start + rotary.second(pair);
      const double cosine = cosines.real(angles + pair);
      const double sine = sines.real(angles + pair);
      take(first, input.real(first) * cosine, -input.real(second) * sine);
      take(second, input.real(first) * sine, input.real(second) * cosine);
    }
  };
  for (int64_t sample = 0; sample < rotary.input.batch; ++sample) {
    for (int64_t position = 0; position < rotary.input.length; ++position) {
      const int64_t angles = cache_row(node, rotary.token(sample, position)) * rotary.pairs;
      for (int64_t head = 0; head < rotary.input.count; ++head) {
        turn(rotary.input.offset(sample, head, position), angles);
      }
    }
  }
}

}  // namespace opsweep
