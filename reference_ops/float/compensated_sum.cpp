#include "reference_ops/float/compensated_sum.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/vector_path.h"

namespace opsweep {

CompensatedSum compensated_dot(std::span<const double> a, std::span<const double> b) {
  // From −0, so that a sum of zeros gets its right sign.
  CompensatedSum total{a.empty() ? 0.0 : -0.0};
  const auto add = [](double& sum, double& lost, double& magnitude, double term,
                      double term_error) {
    const double next = sum + term;
    const double from_term = next - sum;
    const double error = (sum - (next - from_term)) + (term - from_term);
    sum = next;
    lost += error + term_error;
    magnitude += std::abs(error) + std::abs(term_error);
  };
  vectorised([&] {
    constexpr size_t lanes = 16;
    std::array<double, lanes> sums{};
    std::array<double, lanes> lost{};
    std::array<double, lanes> magnitudes{};
    sums.fill(-0.0);
    size_t first = 0;
    for (; first + lanes <= a.size(); first += lanes) {
#pragma GCC unroll 1
      for (size_t i = 0; i < lanes; ++i) {
        const double x = a[first + i];
        const double y = b[first + i];
        add(sums[i], lost[i], magnitudes[i], x * y, std::fma(x, y, -(x * y)));
      }
    }
    for (size_t i = 0; i < std::min(first, lanes); ++i) {
      add(total.sum, total.lost, total.lost_magnitude, sums[i], lost[i]);
      total.lost_magnitude += magnitudes[i];
    }
    for (size_t i = first; i < a.size(); ++i) {
      add(total.sum, total.lost, total.lost_magnitude, a[i] * b[i],
          std::fma(a[i], b[i], -(a[i] * b[i])));
    }
  });
  return total;
}

namespace {

/// Each lane starts from a pivot of four times the magnitude, and so stays within a factor of two
/// of it. The difference of two of its values is then exact, and one fused step gives what an
/// addition has lost. That is at most 2^-53 of the lane.
template <class Group, size_t... lane>
BoundedSum pivoted_dot_in(std::span<const double> a, std::span<const double> b, double magnitude,
                          std::index_sequence<lane...> /*of_a_group*/) {
  // In groups that each fill a register, and are enough to hide the latency of a step.
  constexpr size_t groups = 4;
  constexpr size_t width = sizeof...(lane);
  constexpr size_t lanes = groups * width;
  const double pivot = 4 * magnitude;
  double total = pivot;
  double total_lost = 0;
  vectorised([&] {
    Group sums[groups];
    Group lost[groups] = {};
#pragma GCC unroll 4
    for (Group& group : sums) {
      group = Group{} + pivot;
    }
    size_t first = 0;
    for (; first + lanes <= a.size(); first += lanes) {
#pragma GCC unroll 4
      for (size_t group = 0; group < groups; ++group) {
        const double* x = &a[first + group * width];
        const double* y = &b[first + group * width];
        const auto fused = [&](Group& addends) {
          addends = Group{std::fma(x[lane], y[lane], addends[lane])...};
        };
        Group next = sums[group];
        fused(next);
        Group residues = sums[group] - next;
        fused(residues);
        lost[group] += residues;
        sums[group] = next;
      }
    }
    for (; first < a.size(); ++first) {
      const double next = std::fma(a[first], b[first], total);
      total_lost += std::fma(a[first], b[first], total - next);
      total = next;
    }
    // These are multiples of the lanes' finest step, and their sums are smaller than any lane.
    Group gained = {};
    Group all_groups_lost = {};
#pragma GCC unroll 4
    for (size_t group = 0; group < groups; ++group) {
      gained += sums[group] - pivot;
      all_groups_lost += lost[group];
    }
    total = (total - pivot) + (gained[lane] + ...);
    total_lost += (all_groups_lost[lane] + ...);
  });
  const auto terms = static_cast<double>(a.size());
  const double all_lost = terms * 2 * pivot * 0x1p-53;
  return {total + total_lost, (terms + lanes + 1) * all_lost * 0x1p-53};
}

}  // namespace

BoundedSum pivoted_dot(std::span<const double> a, std::span<const double> b, double magnitude) {
  using Four = double __attribute__((vector_size(4 * sizeof(double))));
  using Eight = double __attribute__((vector_size(8 * sizeof(double))));
  return vector_path() >= VectorPath::avx512
             ? pivoted_dot_in<Eight>(a, b, magnitude, std::make_index_sequence<8>())
             : pivoted_dot_in<Four>(a, b, magnitude, std::make_index_sequence<4>());
}

}  // namespace opsweep
