#include "models/npu/hw/float_core.h"

#include <vector>

#include "core/vector_path.h"
#include "models/npu/hw/elements.h"

namespace opsweep::npu {
namespace {

/// One row's way through the array. The weights are [terms][columns].
struct Wavefront {
  std::span<const double> values;
  const uint8_t* live;
  const double* weights;
  std::span<double> sums;
};

template <class Cell>
[[gnu::always_inline]] inline void ripple(const Wavefront& wave, Cell cell) {
  double* __restrict sums = wave.sums.data();
  const size_t columns = wave.sums.size();
  for (size_t term = 0; term < wave.values.size(); ++term) {
    if (wave.live[term] != 0) {
      const double value = wave.values[term];
      const double* weights = wave.weights + term * columns;
      for (size_t column = 0; column < columns; ++column) {
        sums[column] = cell(value, weights[column], sums[column]);
      }
    }
  }
}

[[gnu::always_inline]] inline void ripple_in(const FloatBlock& block, const Wavefront& wave) {
  const DType accumulator = block.accumulator;
  if (accumulator == DType::float16 && block.input_type == accumulator &&
      block.weight_type == accumulator) {
    // Where binary64 cannot hold such a sum, its smaller part is too small to make or break a tie.
    ripple(wave, [](double x, double w, double sum) { return nearest_half(x * w + sum); });
  } else if (accumulator == DType::float16) {
    ripple(wave,
           [](double x, double w, double sum) { return rounded_sum(x * w, sum, DType::float16); });
  } else if (accumulator == DType::float32) {
    ripple(wave, [](double x, double w, double sum) -> double {
      return __builtin_fmaf(static_cast<float>(x), static_cast<float>(w), static_cast<float>(sum));
    });
  } else {
    ripple(wave, [](double x, double w, double sum) { return x * w + sum; });
  }
}

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) void ripple_with_avx2(const FloatBlock& block,
                                                          const Wavefront& wave) {
  ripple_in(block, wave);
}
#endif

void pass_row(const FloatBlock& block, const Wavefront& wave) {
#ifdef __x86_64__
  if (vector_path() != VectorPath::portable) {
    ripple_with_avx2(block, wave);
    return;
  }
#endif
  ripple_in(block, wave);
}

}  // namespace

void multiply(const FloatBlock& block) {
  std::vector<double> values(block.terms);
  std::vector<double> weights(block.terms * block.columns);
  for (int64_t column = 0; column < block.columns; ++column) {
    read_reals(block.weights + column * block.terms * size_of(block.weight_type), block.weight_type,
               block.terms, values.data());
    for (int64_t term = 0; term < block.terms; ++term) {
      weights[term * block.columns + column] = values[term];
    }
  }
  std::vector<uint8_t> live(block.terms);
  std::vector<double> sums(block.columns);
  for (int64_t row = 0; row < block.rows; ++row) {
    block.feed(row, values.data(), live.data());
    block.seed(row, sums.data());
    pass_row(block, {values, live.data(), weights.data(), sums});
    block.drain(row, sums.data());
  }
}

double rounded_sum(double a, double b, DType type) {
  // A sticky last bit keeps the second rounding from seeing a tie that is not there.
  const double sum = a + b;
  const double from_b = sum - a;
  const double lost = (a - (sum - from_b)) + (b - from_b);
  const bool sticks = type != DType::float64 && std::isfinite(sum) && lost != 0 &&
                      std::bit_cast<uint64_t>(sum) % 2 == 0;
  return narrowed(sticks ? std::nextafter(sum, lost * HUGE_VAL) : sum, type);
}

}  // namespace opsweep::npu
