#include "reference_ops/fixed/arithmetic.h"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "conformance/cases/plan.h"
#include "conformance/verdicts/compare.h"
#include "core/float_format.h"
#include "core/random.h"
#include "reference_ops/eigen/algebra.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/estimates.h"
#include "reference_ops/float/products.h"
#include "reference_ops/integer_products.h"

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
      const double value = decode_float(type, bits);
      ASSERT_TRUE(std::isnan(value) || encode_float(type, value) == bits) << bits;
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

// estimate_depth counts on this. Each term is lost if it is added to the total on its own.
TEST(Products, AddARunToItsTotalAllAtOnce) {
  constexpr int64_t length = 3 * Algebra::run_terms;
  for (const int64_t rows : {1, 2, 70}) {
    for (const int64_t columns : {1, 3, 5000}) {
      for (const int layout : {0, 1, 2, 3}) {
        std::vector<double> a(rows * length, 1);
        const std::vector<double> b(columns * length, 1);
        const Rows<double> left{a.data(), rows, length, layout % 2 == 1};
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t term = 0; term < Algebra::run_terms; ++term) {
            a[left.offset(row, term)] = term == 0 ? 0x1p58 : 0;
          }
        }
        const auto sums = estimated_products(left, {b.data(), columns, length, layout / 2 == 1});
        EXPECT_GE(std::ranges::min(sums), 0x1p58 + 192) << rows << " by " << columns;
      }
    }
  }
}

TEST(Products, AreMinusZeroOnlyIfEveryTermIs) {
  constexpr int64_t count = 20;
  std::vector<double> a(count * 2, -0.0);
  a[1] = 0;
  const std::vector<double> b(count * 2, 1);
  const auto sums = rounded_products(DType::float32, {a.data(), count, 2}, {b.data(), count, 2});
  for (int64_t i = 0; i < count * count; ++i) {
    EXPECT_EQ(std::signbit(sums[i]), i >= count) << i;
  }
}

TEST(Products, EqualPlainLoops) {
  Random random(2);
  for (const int64_t length : {1, 17, 300, 1100}) {
    for (const int64_t reach : {127, 255, 511, 32767}) {
      for (const int layout : {0, 1, 2, 3}) {
        const int64_t rows = length == 17 ? 267 : 11;
        constexpr int64_t columns = 37;
        std::vector<int32_t> a(rows * length);
        std::vector<int32_t> b(columns * length);
        std::ranges::generate(
            a, [&] { return random.chance(0.99) ? -32768 : random.integer(0, 999); });
        std::ranges::generate(
            b, [&] { return random.chance(0.99) ? -reach - 1 : random.integer(0, reach); });
        const Rows<int32_t> left{a.data(), rows, length, layout % 2 == 1};
        const Rows<int32_t> right{b.data(), columns, length, layout / 2 == 1};
        const std::vector<int64_t> exact = integer_products(left, right);
        const std::vector<double> rounded = rounded_products(
            DType::float32,
            {std::vector<double>(a.begin(), a.end()).data(), rows, length, left.interleaved},
            {std::vector<double>(b.begin(), b.end()).data(), columns, length, right.interleaved});
        for (int64_t i = 0; i < rows * columns; ++i) {
          int64_t sum = 0;
          for (int64_t term = 0; term < length; ++term) {
            sum += int64_t{left.at(i / columns, term)} * right.at(i % columns, term);
          }
          ASSERT_EQ(exact[i], sum) << length;
          ASSERT_EQ(rounded[i], static_cast<float>(sum)) << length;
        }
      }
    }
  }
}

TEST(Products, SettleTiesAndTheSignOfZero) {
  const auto dot = [](std::vector<double> terms) {
    terms.resize(40, -0.0);
    const std::vector<double> ones(5 * terms.size(), 1);
    const double alone =
        rounded_products(DType::float32, {terms.data(), 1, 40}, {ones.data(), 1, 40})[0];
    // With many sums open, the operands' bits are searched for a proof that they are exact.
    std::vector<double> many;
    for (const double term : terms) {
      many.insert(many.end(), 5, term);
    }
    for (const double result :
         rounded_products(DType::float32, {ones.data(), 5, 40}, {many.data(), 5, 40, true})) {
      EXPECT_EQ(encode_float(DType::bfloat16, result), encode_float(DType::bfloat16, alone));
      EXPECT_TRUE(result == alone || std::isnan(alone));
    }
    return alone;
  };
  EXPECT_EQ(dot({1, 0x1p-24}), 1);
  EXPECT_EQ(dot({1, 0x1p-24, 0x1p-120}), 1 + 0x1p-23);
  EXPECT_EQ(dot({0x1p100, 1, 0x1p-24, 0x1p-120, -0x1p100}), 1 + 0x1p-23);
  EXPECT_TRUE(std::signbit(dot({})));
  EXPECT_FALSE(std::signbit(dot({3, -3})));
  EXPECT_TRUE(std::isnan(dot({INFINITY, -INFINITY})));
}

}  // namespace
}  // namespace opsweep
