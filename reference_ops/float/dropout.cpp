#include <algorithm>
#include <cmath>
#include <random>

#include "core/float_format.h"
#include "reference_ops/float/copying.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// The share of the elements that it drops: 0 unless it is training.
double ratio_of(const NodeView& node) {
  const double ratio = node.scalar_or(2, 0) != 0 ? node.scalar_or(1, 0.5) : 0;
  node.require(0 <= ratio && ratio < 1, "ratio {} is outside [0, 1)", ratio);
  return ratio;
}

/// Draws as NumPy's RandomState does, which the standard's own examples use.
void dropout(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const double ratio = ratio_of(node);
  if (ratio == 0) {
    out[0] = input.viewed_as(out[0].type());
    if (node.has_output(1)) {
      fill_with(out[1], Tensor::of_reals(out[1].type().real_dtype(), {}, {1}));
    }
    return;
  }
  std::mt19937 generator(node.has("seed") ? static_cast<uint32_t>(node.integer("seed")) : 0);
  for (int64_t i = 0; i < input.size(); ++i) {
    const uint64_t high = generator() >> 5U;
    const uint64_t bits = high << 26U | generator() >> 6U;
    const double kept = static_cast<double>(bits) * 0x1p-53 >= ratio ? 1 : 0;
    out[0].set_real(i, input.real(i) * kept / (1 - ratio));
    if (node.has_output(1)) {
      out[1].set_real(i, kept);
    }
  }
}

std::optional<std::string> judge_share(int64_t dropped, int64_t count, double ratio) {
  const double mean = ratio * static_cast<double>(count);
  // Bernstein's inequality puts the chance of a false alarm below one in 10^8.
  const double slack = 13 + 6.2 * std::sqrt(mean * (1 - ratio));
  // That is too lenient at the ends, whose chances are known.
  const double each = dropped == 0 ? 1 - ratio : dropped == count ? ratio : 1;
  if (std::abs(static_cast<double>(dropped) - mean) <= slack &&
      std::pow(each, static_cast<double>(count)) > 1e-9) {
    return std::nullopt;
  }
  return fmt::format("{} of {} elements are dropped, where the ratio is {}", dropped, count, ratio);
}

/// Each element is either dropped or scaled, and about the right share is dropped.
std::optional<std::string> judge_values(const Tensor& input, const Tensor& actual, double ratio) {
  const FloatFormat format = format_of(input.dtype());
  int64_t dropped = 0;
  int64_t telling = 0;
  for (int64_t i = 0; i < input.size(); ++i) {
    const double scaled = round_to(input.dtype(), input.real(i) / (1 - ratio));
    const double value = actual.real(i);
    if (!std::isfinite(scaled)) {
      continue;
    }
    if (value != 0 && !(std::abs(value - scaled) <= 4 * format.ulp(scaled))) {
      return fmt::format("element {} is {}, which is neither 0 nor {}", i, value, scaled);
    }
    telling += scaled != 0 ? 1 : 0;
    dropped += scaled != 0 && value == 0 ? 1 : 0;
  }
  return judge_share(dropped, telling, ratio);
}

Objection objection(const NodeView& node, size_t output) {
  const double ratio = ratio_of(node);
  if (ratio == 0) {
    return {};
  }
  return [input = node.data(0), ratio, output](const Tensor& actual) {
    return output == 0
               ? judge_values(input, actual, ratio)
               : judge_share(std::ranges::count(actual.integers(), 0), actual.size(), ratio);
  };
}

const bool registered =
    float_kernels().add({{"Dropout", {.run = dropout, .objection = objection}}});

}  // namespace
}  // namespace opsweep
