#include "models/bpu/hw/requantiser.h"

#include <bit>

#include "core/vector_path.h"

namespace opsweep::bpu {
namespace {

const sim::Fault rounds_half_up("bpu", "requantiser_rounds_half_up",
                                "The requantiser sends ties up, not to even.");

/// Its binary64 steps are whole numbers, and its low bits are zero.
constexpr double pivot = 0x1.8p52;
constexpr auto pivot_bits = std::bit_cast<int64_t>(pivot);

double factor_of(Scale scale) {
  return scale.multiplier * std::bit_cast<double>(int64_t{1023 - scale.shift} << 52);
}

/// Whether binary64 holds every product exactly, and the host's rounding can serve as the shift's.
bool fits_binary64(std::span<const int64_t> lanes, uint32_t multiplier_bits, int width) {
  uint64_t magnitudes = 0;
  for (const int64_t lane : lanes) {
    magnitudes |= lane ^ (lane >> 63);
  }
  return width <= 4 && std::bit_width(magnitudes) <= 50 &&
         std::bit_width(magnitudes) + std::bit_width(multiplier_bits) <= 53;
}

int64_t scale_in_binary64(int64_t lane, double factor, double highest) {
  const double product = (std::bit_cast<double>(lane + pivot_bits) - pivot) * factor;
  const double held = std::min(std::max(product, -highest - 1), highest);
  return std::bit_cast<int64_t>(held + pivot) - pivot_bits;
}

}  // namespace

Requantiser::Requantiser(const Config& config)
    : ties_up_(config.fault.either(rounds_half_up, 0, 1)) {}

ScaleCycle::ScaleCycle(std::vector<Scale> each) : scales(std::move(each)), factors(scales.size()) {
  for (size_t i = 0; i < scales.size(); ++i) {
    factors[i] = factor_of(scales[i]);
    multiplier_bits |= std::abs(scales[i].multiplier);
  }
}

void Requantiser::scale_all(std::span<int64_t> lanes, Scale own, int width) const {
  bool done = false;
  vectorised([&] {
    done = ties_up_ == 0 && fits_binary64(lanes, std::abs(own.multiplier), width);
    const auto highest = static_cast<double>(saturate(INT64_MAX, width));
    const double factor = factor_of(own);
    for (int64_t& lane : lanes.first(done ? lanes.size() : 0)) {
      lane = scale_in_binary64(lane, factor, highest);
    }
  });
  for (int64_t& lane : lanes.first(done ? 0 : lanes.size())) {
    lane = scale(lane, own, width);
  }
}

void Requantiser::scale_all(std::span<int64_t> lanes, const ScaleCycle& cycle, int width) const {
  const size_t period = cycle.scales.size();
  bool done = false;
  vectorised([&] {
    done = ties_up_ == 0 && fits_binary64(lanes, cycle.multiplier_bits, width);
    const auto highest = static_cast<double>(saturate(INT64_MAX, width));
    const double* factors = cycle.factors.data();
    for (size_t first = 0; done && first < lanes.size(); first += period) {
      int64_t* lane = &lanes[first];
      for (size_t i = 0, count = std::min(period, lanes.size() - first); i < count; ++i) {
        lane[i] = scale_in_binary64(lane[i], factors[i], highest);
      }
    }
  });
  for (size_t i = 0, turn = 0; !done && i < lanes.size(); ++i) {
    lanes[i] = scale(lanes[i], cycle.scales[turn], width);
    turn = turn + 1 < period ? turn + 1 : 0;
  }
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
