#include "core/ops/softmax.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "reference_ops/fixed/affine/codes.h"

namespace opsweep::affine {
namespace {

constexpr int64_t almost_one = INT32_MAX;

/// The product of two Q31 numbers.
int64_t times(int64_t a, int64_t b) {
  return static_cast<int64_t>(shift_rounded(Int128{a} * b, 31, Rounding::half_up));
}

int64_t halved(int64_t a, int count) {
  return static_cast<int64_t>(shift_rounded(a, count, Rounding::half_away));
}

/// e^a in Q31, for a ≤ 0 in Q26: a Taylor series about −1/8 for the last quarter, and a constant
/// factor for each bit above it.
int64_t exponential(int64_t a) {
  constexpr int64_t quarter = 1 << 24;
  constexpr int64_t at_centre = 1895147668;
  constexpr int64_t third = 715827883;
  constexpr std::array factors{1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
  if (a == 0) {
    return almost_one;
  }
  const int64_t last = (a & (quarter - 1)) - quarter;
  const int64_t u = 32 * last + (1 << 28);
  const int64_t square = times(u, u);
  const int64_t higher = times(halved(times(square, square), 2) + times(square, u), third);
  int64_t result = at_centre + times(at_centre, u + halved(higher + square, 1));
  for (size_t bit = 0; bit < factors.size(); ++bit) {
    if (((last - a) & (quarter << bit)) != 0) {
      result = times(result, factors[bit]);
    }
  }
  return result;
}

/// 1 / (2h) in Q31, for h in [1/2, 1): three Newton steps in Q29 from 48/17 − 32/17·h.
int64_t half_reciprocal(int64_t h) {
  int64_t r = 1515870810 + times(h, -1010580540);
  for (int step = 0; step < 3; ++step) {
    r += 4 * times(r, (1 << 29) - times(h, r));
  }
  return std::min(2 * r, almost_one);
}

/// By how far a code lies below the largest of its row.
std::array<int64_t, 256> exponentials(double scale) {
  const Multiplier to_q26 = Multiplier::of(scale * 0x1p26, {.multiplier_bits = 31});
  std::array<int64_t, 256> table{};
  for (int below = 0; below < 256 && std::ldexp(below, 31 - to_q26.shift) <= 31 * 0x1p26; ++below) {
    table[below] = exponential(static_cast<int64_t>(to_q26.apply(-below, Rounding::half_up)));
  }
  return table;
}

void softmax(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  if (size_of(node.input(0).dtype) > 1) {
    return compute_in_reals(node, arithmetic, out);
  }
  const auto [outer, length, inner] = softmax_split(node);
  const std::array<int64_t, 256> table = exponentials(node.input(0).scale());
  const Arithmetic once = rounding_once(arithmetic);
  const Tensor& input = node.data(0);
  std::vector<int64_t> row(length);
  for (int64_t lane = 0; lane < outer * inner && length > 0; ++lane) {
    const int64_t first = lane / inner * length * inner + lane % inner;
    for (int64_t i = 0; i < length; ++i) {
      row[i] = input.integer(first + i * inner);
    }
    const int64_t largest = std::ranges::max(row);
    int64_t sum = 0;
    for (int64_t& value : row) {
      value = table[largest - value];
      sum += halved(value, 12);
    }
    const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(sum)));
    const int64_t inverse = half_reciprocal(static_cast<int64_t>((Int128{sum} << 31) >> bits));
    const Requantiser requantise(std::ldexp(1.0, -(bits + 11)) / node.output().scale(),
                                 node.output(), once);
    for (int64_t i = 0; i < length; ++i) {
      out[0].set_integer(first + i * inner, requantise(times(inverse, row[i])));
    }
  }
}

const bool defined = define_kernels({{"Softmax", on_codes(softmax)}});

}  // namespace
}  // namespace opsweep::affine
