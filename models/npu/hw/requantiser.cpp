#include "models/npu/hw/requantiser.h"

#include <utility>

#include "core/vector_path.h"
#include "models/npu/hw/rounding.h"

namespace opsweep::npu {
namespace {

const sim::Fault one_rounding("npu", "requantiser_rounds_once",
                              "The requantiser does not round the product's high half first.");
const sim::Fault first_scales("npu", "scales_wrap_at_array_width",
                              "Later folds of filters get the first fold's multipliers.");

class Accumulator {
 public:
  explicit Accumulator(const Numerics& numerics)
      : spare_(64 - numerics.accumulator_bits),
        largest_(numerics.saturates ? INT64_MAX >> spare_ : INT64_MAX) {}

  int64_t operator()(int64_t sum) const {
    return (std::min(std::max(sum, -largest_ - 1), largest_) << spare_) >> spare_;
  }

 private:
  int64_t spare_;
  int64_t largest_;
};

}  // namespace

void Requantiser::load(const IntegerBlock& block) {
  multipliers_.clear();
  high_shifts_.clear();
  shifts_.clear();
  narrow_ = config_.numerics.accumulator_bits <= 32;
  takes_high_halves_ = config_.numerics.accumulator_bits == 32 && !config_.numerics.saturates;
  for (int64_t row = 0; row < std::min<int64_t>(block.rows, 256) && shifts_.size() < 256; ++row) {
    for (int64_t i = 0; i < std::ssize(block.scales); ++i) {
      Scale scale = block.scales[i];
      config_.fault.inject(first_scales, [&] {
        scale = block.scales[i - i % block.columns / config_.array_columns * config_.array_columns];
      });
      multipliers_.push_back(scale.multiplier);
      high_shifts_.push_back(scale.high_shift);
      shifts_.push_back(scale.shift);
      config_.fault.inject(one_rounding,
                           [&] { shifts_.back() += std::exchange(high_shifts_.back(), 0); });
      narrow_ = narrow_ && scale.high_shift >= 0 && scale.shift >= 0 &&
                scale.high_shift + scale.shift < 62;
      takes_high_halves_ = takes_high_halves_ && high_shifts_.back() == 31 && scale.shift >= 0 &&
                           scale.shift < 31 && scale.multiplier != INT32_MIN;
    }
  }
  zero_ = block.output_zero;
  low_ = block.low - zero_;
  high_ = block.high - zero_;
  takes_high_halves_ =
      takes_high_halves_ && low_ >= INT32_MIN && high_ <= INT32_MAX && low_ <= high_;
}

void Requantiser::finish(std::span<int64_t> sums) const {
  for (size_t first = 0; !shifts_.empty() && first < sums.size(); first += shifts_.size()) {
    const size_t count = std::min(shifts_.size(), sums.size() - first);
    if (takes_high_halves_) {
      finish_high_halves(&sums[first], count);
    } else if (narrow_) {
      finish_narrow(&sums[first], count);
    } else {
      finish_wide(&sums[first], count);
    }
  }
}

void Requantiser::finish_high_halves(int64_t* sums, size_t count) const {
  vectorised([&] {
    const Rounding rounding = config_.numerics.rounding;
    const int32_t rounds = rounding == Rounding::floor ? 0 : 1;
    const int32_t down_if_even = rounding == Rounding::half_even ? 1 : 0;
    const int32_t down_if_negative = rounding == Rounding::half_away ? 1 : 0;
    const auto low = static_cast<int32_t>(low_);
    const auto high = static_cast<int32_t>(high_);
    const int64_t zero = zero_;
    const auto [multipliers, shifts] = std::pair(multipliers_.data(), shifts_.data());
    int64_t* __restrict lanes = sums;
    for (size_t i = 0, end = count; i < end; ++i) {
      const int64_t product = int64_t{static_cast<int32_t>(lanes[i])} * multipliers[i];
      const auto half = static_cast<int32_t>(static_cast<uint64_t>(product + (1 << 30)) >> 31U);
      const int32_t whole = half >> shifts[i];
      const int32_t unit = 1 << shifts[i];
      const int32_t down = (~whole & down_if_even) | (half >> 31 & down_if_negative);
      const int32_t up = static_cast<int32_t>(2 * (half & (unit - 1)) >= unit + down) & rounds;
      lanes[i] = std::min(std::max(whole + up, low), high) + zero;
    }
  });
}

void Requantiser::finish_narrow(int64_t* sums, size_t count) const {
  vectorised([&] {
    const Accumulator held(config_.numerics);
    const LaneShifter high_half(Rounding::half_up);
    with_shifter(config_.numerics.rounding, [&](const LaneShifter rest) {
      const auto [zero, low, high] = std::tuple(zero_, low_, high_);
      const auto [multipliers, high_shifts, shifts] =
          std::tuple(multipliers_.data(), high_shifts_.data(), shifts_.data());
      int64_t* __restrict lanes = sums;
      for (size_t i = 0, end = count; i < end; ++i) {
        const int64_t steps =
            rest(high_half(held(lanes[i]) * multipliers[i], high_shifts[i]), shifts[i]);
        lanes[i] = std::min(std::max(steps, low), high) + zero;
      }
    });
  });
}

void Requantiser::finish_wide(int64_t* sums, size_t count) const {
  const Accumulator held(config_.numerics);
  for (size_t i = 0; i < count; ++i) {
    const int64_t high_half =
        scaled_product(held(sums[i]), multipliers_[i], high_shifts_[i], Rounding::half_up);
    const int64_t steps = scaled_product(high_half, 1, shifts_[i], config_.numerics.rounding);
    sums[i] = std::min(std::max(steps, low_), high_) + zero_;
  }
}

}  // namespace opsweep::npu
