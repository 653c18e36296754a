#include "reference_ops/fixed/channels.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/vector_path.h"
#include "reference_ops/fixed/set_up_log.h"

namespace opsweep {

double alpha_of(const NodeView& node) { return node.has("alpha") ? node.real("alpha") : 1; }

Channels::Channels(const NodeView& node, Arithmetic arithmetic, int64_t count, const Factor& factor)
    : arithmetic_(std::move(arithmetic)),
      type_(node.output().dtype),
      bias_(node.has_input(2) ? &node.data(2) : nullptr),
      bias_channel_(bias_ != nullptr ? bias_->type() : TensorType()),
      beta_(node.has("beta") ? node.real("beta") : 1) {
  const double alpha = alpha_of(node);
  const double input_scale = node.input(0).scale();
  const TensorType& weights = node.input(1);
  for (int64_t channel = 0; channel < count; ++channel) {
    // Rounded to float32 first, as the scale of an int32 tensor is.
    units_.push_back(alpha * static_cast<float>(input_scale * weights.scale(channel)));
    multipliers_.push_back(factor ? Multiplier::of(factor(channel, units_.back()), arithmetic_)
                                  : Multiplier{.value = 1});
  }
  if (factor) {
    zero_point_ = node.output().quantisation.value().zero_point;
  }
  // Gemm's may differ from row to row, and then no list of one for each channel could stand for it.
  const int64_t biases = bias_ != nullptr ? bias_->size() : 1;
  if (biases == 1 || (biases == count && bias_->shape().back() == count)) {
    for (int64_t channel = 0; channel < count; ++channel) {
      SetUpLog::note("biases", bias(biases == 1 ? 0 : channel, channel));
    }
  }
}

int64_t Channels::bias(int64_t index, int64_t channel) const {
  if (bias_ == nullptr) {
    return 0;
  }
  const std::optional<Quantisation>& codes = bias_->type().quantisation;
  const double scale = codes ? codes->scale(bias_channel_(index)) : 1;
  const double steps = bias_->real(index) - (codes ? codes->zero_point : 0);
  const double units = std::nearbyint(steps * (beta_ * scale / units_[channel]));
  return std::isnan(units) ? 0 : static_cast<int64_t>(std::clamp(units, -0x1p31, 0x1p31 - 1));
}

int64_t Channels::finish(int64_t sum, int64_t channel) const {
  const Int128 steps =
      multipliers_[channel].apply(accumulated(sum, arithmetic_), arithmetic_.rounding);
  return saturate(steps + zero_point_, type_);
}

void Channels::finish_all(std::span<int64_t> sums, int64_t channel) const {
  const Multiplier multiplier = multipliers_[channel];
  const int64_t own_bias = bias(channel, channel);
  vectorised([&] {
    const int64_t added = own_bias;
    uint64_t magnitudes = 0;
    for (int64_t& sum : sums) {
      sum += added;
      magnitudes |= sum ^ (sum >> 63);
    }
    const auto bits = static_cast<int>(std::bit_width(magnitudes));
    if (bits >= arithmetic_.accumulator_bits || multiplier.shift > 61 ||
        bits + std::bit_width<uint64_t>(std::abs(multiplier.value)) > 61) {
      std::ranges::transform(sums, sums.begin(), [&](int64_t sum) { return finish(sum, channel); });
      return;
    }
    // All of it fits 64 bits, so the same steps run in vectors.
    const int64_t value = multiplier.value;
    const int64_t first_shift = multiplier.first_shift.value_or(0);
    const int64_t first_half = (int64_t{1} << first_shift) / 2;
    const int64_t shift = multiplier.shift - first_shift;
    const int64_t unit = int64_t{1} << shift;
    const Rounding rounding = arithmetic_.rounding;
    const int64_t least_that_rises = rounding == Rounding::floor ? 2 * unit : unit;
    const int64_t even_stays = rounding == Rounding::half_even ? 1 : 0;
    const int64_t negative_stays = rounding == Rounding::half_away ? 1 : 0;
    const int64_t zero = zero_point_;
    const int64_t low = lowest_of(type_);
    const int64_t high = highest_of(type_);
    for (int64_t& sum : sums) {
      const int64_t product = (sum * value + first_half) >> first_shift;
      const int64_t floor = product >> shift;
      const int64_t tie_stays = (~floor & even_stays) | (floor >> 63 & negative_stays);
      const int64_t rises = 2 * (product & (unit - 1)) >= least_that_rises + tie_stays ? 1 : 0;
      sum = std::min(std::max(floor + rises + zero, low), high);
    }
  });
}

}  // namespace opsweep
