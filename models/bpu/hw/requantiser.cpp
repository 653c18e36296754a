#include "models/bpu/hw/requantiser.h"

#include <bit>

#include "core/vector_path.h"

namespace opsweep::bpu {
namespace {

const sim::Fault rounds_half_up("bpu", "requantiser_rounds_half_up",
                                "The requantiser sends ties up, not to even.");

}  // namespace

Requantiser::Requantiser(const Config& config) : ties_up_(config.fault(rounds_half_up) ? 1 : 0) {}

void Requantiser::scale_all(std::span<int64_t> lanes, Scale scale, int width) const {
  std::array<Scale, 256> scales;
  scales.fill(scale);
  scale_all(lanes, scales, width);
}

void Requantiser::scale_all(std::span<int64_t> lanes, std::span<const Scale> scales,
                            int width) const {
  vectorised([&] {
    const int64_t highest = saturate(INT64_MAX, width);
    const int64_t ties_up = ties_up_;
    int32_t multipliers = 0;
    int32_t longest_shift = 0;
    for (const Scale& scale : scales.first(std::min(scales.size(), lanes.size()))) {
      multipliers |= std::abs(scale.multiplier);
      longest_shift = std::max(longest_shift, scale.shift);
    }
    uint64_t magnitudes = 0;
    for (const int64_t lane : lanes) {
      magnitudes |= lane ^ (lane >> 63);
    }
    const bool fits =
        longest_shift < 61 &&
        std::bit_width(magnitudes) + std::bit_width(static_cast<uint32_t>(multipliers)) < 61;
    for (size_t first = 0; first < lanes.size(); first += scales.size()) {
      const size_t count = std::min(scales.size(), lanes.size() - first);
      int64_t* __restrict lane = &lanes[first];
      const Scale* own = scales.data();
      for (size_t i = 0; i < (fits ? 0 : count); ++i) {
        lane[i] = scale(lane[i], own[i], width);
      }
      // One more bit below the product spares a shift of zero its own rule.
      for (size_t i = 0; i < (fits ? count : 0); ++i) {
        const int64_t twice = 2 * lane[i] * own[i].multiplier;
        const int64_t bits = own[i].shift;
        const int64_t odd = ((twice >> (bits + 1)) & 1) | ties_up;
        const int64_t halves = (twice - 1 + odd) >> bits;
        lane[i] = std::min(std::max((halves + 1) >> 1, -highest - 1), highest);
      }
    }
  });
}

void Requantiser::blend_all(std::span<int64_t> a, std::span<const int64_t> b, Blend blend,
                            int width) const {
  vectorised([=] {
    std::transform(a.begin(), a.end(), b.begin(), a.begin(),
                   [blend](int64_t x, int64_t y) { return x * blend.first + y * blend.second; });
  });
  scale_all(a, Scale{1, blend.shift}, width);
}

int64_t Requantiser::scale_and_divide(int64_t value, Scale scale, int64_t divisor,
                                      int width) const {
  // The divider keeps a guard bit and a sticky bit, so the shift still rounds the exact quotient.
  const __int128 product = __int128{value} * scale.multiplier;
  const __int128 magnitude = 2 * (product < 0 ? -product : product);
  const __int128 quotient = 2 * (magnitude / divisor) + (magnitude % divisor != 0 ? 1 : 0);
  return saturate(shift(product < 0 ? -quotient : quotient, scale.shift + 2), width);
}

}  // namespace opsweep::bpu
