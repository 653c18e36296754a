#include <algorithm>
#include <bit>
#include <cmath>

#include "conformance/verdicts/pattern.h"
#include "core/float_format.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Fewer errors than this may share a trait by chance.
constexpr size_t least_evidence = 6;

/// One wrong element. Codes are counted from their zero point.
struct Slip {
  int64_t index;
  double expected;
  double actual;
  /// Codes, or ULPs of the smaller value.
  double steps;
};

std::vector<Slip> slips_of(const Tensor& expected, const Tensor& actual,
                           const std::vector<bool>& wrong) {
  // Enough to tell any pattern, and spread over the whole output.
  const int64_t spacing = std::ranges::count(wrong, true) / (1 << 20) * 2 + 1;
  const double zero = expected.type().quantisation.value_or(Quantisation()).zero_point;
  std::vector<Slip> slips;
  for (int64_t i = 0, seen = 0; i < expected.size(); ++i) {
    if (wrong[i] && seen++ % spacing == 0) {
      const double right = expected.real(i) - zero;
      const double given = actual.real(i) - zero;
      const double step =
          is_float(expected.dtype())
              ? format_of(expected.dtype()).ulp(std::min(std::abs(right), std::abs(given)))
              : 1;
      slips.push_back({i, right, given, (given - right) / step});
    }
  }
  return slips;
}

bool is_shuffled(const std::vector<Slip>& slips) {
  std::vector<double> expected;
  std::vector<double> actual;
  for (const Slip& slip : slips) {
    if (std::isnan(slip.steps)) {
      return false;
    }
    expected.push_back(slip.expected);
    actual.push_back(slip.actual);
  }
  std::ranges::sort(expected);
  std::ranges::sort(actual);
  return expected == actual;
}

/// The one bit in which every wrong integer differs, if there is one.
std::optional<std::string> describe_bit(const Tensor& expected, const Tensor& actual,
                                        const std::vector<Slip>& slips) {
  const uint64_t width = ~uint64_t{0} >> (64 - 8 * size_of(expected.dtype()));
  uint64_t differing = 0;
  size_t ones = 0;
  for (const Slip& slip : slips) {
    const auto given = static_cast<uint64_t>(actual.integer(slip.index));
    differing |= (static_cast<uint64_t>(expected.integer(slip.index)) ^ given) & width;
    ones += (given & differing) != 0 ? 1 : 0;
  }
  if (!std::has_single_bit(differing) || differing == 1) {
    return std::nullopt;
  }
  return fmt::format("bit {} is {}", std::countr_zero(differing),
                     ones == 0              ? "stuck at 0"
                     : ones == slips.size() ? "stuck at 1"
                                            : "flipped");
}

/// How the values are wrong: the most particular description that fits them all.
std::optional<std::string> describe_change(const Tensor& expected, const Tensor& actual,
                                           const std::vector<Slip>& slips) {
  const auto always = [&](auto trait) { return std::ranges::all_of(slips, trait); };
  const Slip& first = slips.front();
  const bool real = is_float(expected.dtype());
  const bool many = slips.size() >= least_evidence;
  const char* unit = real ? "ULP" : "step";
  const char* side = first.actual > first.expected ? "high" : "low";
  const bool one_side =
      always([&](auto& s) { return (s.actual > s.expected) == (first.actual > first.expected); });
  const bool inwards = always([](auto& s) { return std::abs(s.actual) < std::abs(s.expected); });
  const bool outwards = always([](auto& s) { return std::abs(s.actual) > std::abs(s.expected); });
  if (always([](auto& s) { return std::isnan(s.actual); })) {
    return "always NaN";
  }
  if (always([](auto& s) { return s.actual == s.expected; })) {
    return real ? std::optional("the sign of zero") : std::nullopt;
  }
  if (always([](auto& s) { return std::abs(s.steps) == 1; })) {
    return fmt::format("always one {} {}", unit,
                       one_side           ? side
                       : many && inwards  ? "towards zero"
                       : many && outwards ? "away from zero"
                                          : "off");
  }
  if (always([](auto& s) { return s.actual == 0; })) {
    return "always zero";
  }
  if (always([](auto& s) { return s.actual == -s.expected; })) {
    return "the sign is flipped";
  }
  if (!many) {
    return std::nullopt;
  }
  if (always([&](auto& s) { return s.actual == first.actual; })) {
    return fmt::format("always {}", actual.real(first.index));
  }
  if (auto bit = real ? std::nullopt : describe_bit(expected, actual, slips)) {
    return bit;
  }
  if (!real && always([&](auto& s) { return s.steps == first.steps; })) {
    return fmt::format("always {} steps {}", std::abs(first.steps), side);
  }
  if (is_shuffled(slips)) {
    return "the right values in the wrong places";
  }
  const Slip& largest =
      *std::ranges::max_element(slips, {}, [](auto& s) { return std::abs(s.expected); });
  const double factor = largest.actual / largest.expected;
  const auto is_scaled = [&](const Slip& s) {
    return std::abs(s.actual - factor * s.expected) <=
           (real ? std::abs(s.actual) / 128 : 1 + std::abs(factor));
  };
  if (std::abs(factor - 1) > 0.1 && std::abs(largest.actual - largest.expected) > (real ? 0 : 8) &&
      always(is_scaled)) {
    return fmt::format("always {:.2g} times the value", factor);
  }
  if (one_side || inwards) {
    return one_side ? fmt::format("always too {}", side) : "always too near zero";
  }
  return std::nullopt;
}

/// Which values are wrong: a trait that they all have, and that other elements lack.
std::optional<std::string> describe_victims(const Tensor& expected, const std::vector<Slip>& slips,
                                            const std::optional<Tensor>& unrounded) {
  const TensorType& type = expected.type();
  const auto only = [&](auto trait) {
    if (!std::ranges::all_of(slips, trait, &Slip::index)) {
      return false;
    }
    int64_t count = 0;
    for (int64_t i = 0; i < expected.size(); ++i) {
      count += trait(i) ? 1 : 0;
    }
    return is_no_accident(static_cast<double>(count) / static_cast<double>(expected.size()),
                          std::ssize(slips), 1);
  };
  const ChannelOf channel_of(type);
  const auto is_tie = [&](int64_t i) {
    const double steps = unrounded->real(i) / type.scale(channel_of(i));
    return std::abs(steps - std::floor(steps) - 0.5) <= 0x1p-22 * (std::abs(steps) + 1);
  };
  const auto is_near = [](const Slip& slip) { return std::abs(slip.steps) == 1; };
  if (unrounded && std::ranges::all_of(slips, is_near) && only(is_tie)) {
    return "only ties";
  }
  if (is_float(type.dtype)) {
    const double normal = format_of(type.dtype).smallest_normal();
    if (only([&](int64_t i) { return !std::isfinite(expected.real(i)); })) {
      return "only infinities and NaNs";
    }
    if (only([&](int64_t i) { return std::abs(expected.real(i)) < normal; })) {
      return "only zeros and subnormals";
    }
  } else if (type.quantisation && only([&](int64_t i) {
               return expected.integer(i) == lowest_of(type.dtype) ||
                      expected.integer(i) == highest_of(type.dtype);
             })) {
    return "only saturated values";
  }
  const double zero = type.quantisation.value_or(Quantisation()).zero_point;
  if (only([&](int64_t i) { return expected.real(i) < zero; })) {
    return "only negative values";
  }
  if (only([&](int64_t i) { return expected.real(i) > zero; })) {
    return "only positive values";
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> describe_values(const Tensor& expected, const Tensor& actual,
                                         const std::vector<bool>& wrong,
                                         const std::optional<Tensor>& unrounded) {
  const std::vector<Slip> slips = slips_of(expected, actual, wrong);
  std::vector<std::string> phrases;
  if (slips.empty()) {
    return phrases;
  }
  for (const auto& phrase :
       {describe_victims(expected, slips, unrounded), describe_change(expected, actual, slips)}) {
    if (phrase) {
      phrases.push_back(*phrase);
    }
  }
  return phrases;
}

}  // namespace opsweep
