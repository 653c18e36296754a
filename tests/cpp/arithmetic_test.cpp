#include "reference_ops/fixed/arithmetic.h"

#include <cmath>

#include <gtest/gtest.h>

#include "conformance/cases/plan.h"
#include "conformance/comparison/compare.h"
#include "core/float_format.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/products.h"

namespace opsweep {
namespace {

TEST(Rounding, TiesGoWhereTheModeSays) {
  const auto halves = [](Rounding rounding) {
    std::vector<int> results;
    for (const int twice : {-5, -3, 3, 5}) {
      results.push_back(static_cast<int>(shift_rounded(twice, 1, rounding)));
      EXPECT_TRUE(divide_rounded(3 * twice, 6, rounding) == results.back());
    }
    return results;
  };
  EXPECT_EQ(halves(Rounding::half_even), (std::vector{-2, -2, 2, 2}));
  EXPECT_EQ(halves(Rounding::half_up), (std::vector{-2, -1, 2, 3}));
  EXPECT_EQ(halves(Rounding::half_away), (std::vector{-3, -2, 2, 3}));
  EXPECT_EQ(halves(Rounding::floor), (std::vector{-3, -2, 1, 2}));
}

TEST(HalfFormats, EveryValueSurvivesARoundTrip) {
  for (const DType type : {DType::float16, DType::bfloat16}) {
    for (int bits = 0; bits < 1 << 16; ++bits) {
      const double value = decode_half(type, bits);
      ASSERT_TRUE(std::isnan(value) || encode_half(type, value) == bits) << bits;
    }
  }
  EXPECT_EQ(round_to(DType::float16, 65519.9), 65504);
  EXPECT_EQ(round_to(DType::float16, 65520), INFINITY);
  // Through float32 this would first become the tie 2049, and then 2048.
  EXPECT_EQ(round_to(DType::float16, 2049 + 0x1p-20), 2050);
}

TEST(Sums, AreRoundedOnce) {
  const auto sum = [](std::vector<double> terms, int64_t divisor = 1) {
    return rounded_sum(DType::float32, terms, divisor);
  };
  EXPECT_EQ(sum({0x1p100, 1, -0x1p100}), 1);
  // The last term is too small for binary64, yet it breaks the tie.
  EXPECT_EQ(sum({1, 0x1p-24, 0x1p-120}), 1 + 0x1p-23);
  EXPECT_EQ(sum({1, 0x1p-24}), 1);
  EXPECT_EQ(sum({0x1p100, -1, -0x1p100}, 3), static_cast<float>(-1.0 / 3));
  EXPECT_TRUE(std::signbit(sum({-0.0, -0.0})));
  EXPECT_TRUE(std::isnan(sum({INFINITY, -INFINITY})));
}

// Model and reference could agree on nonsense, so the fixed-point kernels answer to the float ones.
TEST(FixedPoint, StaysWithinItsBoundOfTheFloatReference) {
  const Target target = load_target("x5");
  int compared = 0;
  for (const CaseSpec& spec : make_plan(target, {}).cases) {
    if (spec.documented == Placement::native && spec.cost < 2e5) {
      const Case test = build_case(target, spec, 0);
      const auto result = compare_within(
          envelopes_of(test), evaluate_fixed(test.graph, test.inputs, target.arithmetic));
      EXPECT_FALSE(result.mismatch) << spec.id << ": " << result.mismatch->message;
      ++compared;
    }
  }
  EXPECT_GT(compared, 500);
}

}  // namespace
}  // namespace opsweep
