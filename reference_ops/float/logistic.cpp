#include "reference_ops/float/logistic.h"

#include <array>
#include <bit>
#include <numbers>

#include "core/vector_path.h"

namespace opsweep {
namespace {

constexpr float largest_argument = 100;
constexpr double margin = 0x1p-40;

/// Of e^r, from r^0 to r^11. For |r| up to ln 2 / 2, the rest is below 2^-46 of the whole.
constexpr std::array<double, 12> taylor_terms = [] {
  std::array<double, 12> terms{1};
  for (size_t i = 1; i < terms.size(); ++i) {
    terms[i] = terms[i - 1] / static_cast<double>(i);
  }
  return terms;
}();

/// 2^n · e^r, within 2^-44 up to the largest argument.
double exponential(double x) {
  // Adding this rounds to a whole number, and leaves that in the low bits.
  constexpr double shifter = 0x1.8p52;
  const double shifted = x * std::numbers::log2e + shifter;
  const double r = x - (shifted - shifter) * std::numbers::ln2;
  // Even and odd powers apart, since each step waits for the one before.
  double even = 0;
  double odd = 0;
#pragma GCC unroll 6
  for (size_t i = taylor_terms.size(); i > 0; i -= 2) {
    even = even * (r * r) + taylor_terms[i - 2];
    odd = odd * (r * r) + taylor_terms[i - 1];
  }
  return std::bit_cast<double>(std::bit_cast<uint64_t>(even + odd * r) +
                               (std::bit_cast<uint64_t>(shifted) << 52U));
}

}  // namespace

void estimate_logistic(const Tensor& input, Numerator numerator, Tensor& output) {
  const auto estimate_all = [&](auto numerator_of) {
    vectorised([&] {
      const float* arguments = input.data<float>();
      float* __restrict results = output.data<float>();
      for (int64_t i = 0, count = input.size(); i < count; ++i) {
        const double x = arguments[i];
        const double estimate = numerator_of(x) / (1 + exponential(-x));
        const auto low = static_cast<float>(estimate * (1 - margin));
        const auto high = static_cast<float>(estimate * (1 + margin));
        const int32_t magnitude = std::bit_cast<int32_t>(arguments[i]) & INT32_MAX;
        const int32_t is_open =
            static_cast<int32_t>(low != high) |
            static_cast<int32_t>(magnitude > std::bit_cast<int32_t>(largest_argument));
        results[i] = std::bit_cast<float>(std::bit_cast<int32_t>(low) | -is_open);
      }
    });
  };
  if (numerator == Numerator::one) {
    estimate_all([](double) { return 1.0; });
  } else {
    estimate_all([](double x) { return x; });
  }
}

}  // namespace opsweep
