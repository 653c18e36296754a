#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "models/npu/hw/firmware/firmware.h"

namespace opsweep::npu::firmware {
namespace {

/// An index that is out of range takes the nearest element, so that it cannot leave its array.
int64_t position_of(int64_t index, int64_t size) {
  return std::max<int64_t>(std::min(index < 0 ? index + size : index, size - 1), 0);
}

/// Integers in the order of the elements, with NaN above all else.
int64_t key_of(const Array& data, int64_t index) {
  if (!data.holds_reals()) {
    return data.integer(index);
  }
  const double value = data.real(index);
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return std::isnan(value) ? INT64_MAX : value < 0 ? -magnitude : magnitude;
}

using Reduction = ScatterSettings::Reduction;

double reduced(Reduction reduction, double held, double update) {
  if (reduction == Reduction::add || std::isnan(held) || std::isnan(update)) {
    return held + update;
  }
  return reduction == Reduction::multiply  ? held * update
         : reduction == Reduction::maximum ? std::max(held, update)
                                           : std::min(held, update);
}

}  // namespace

void rank(const RankSettings& settings, Arrays& arrays) {
  const Array& data = arrays[0];
  const int64_t length = data.size(1);
  const int64_t inner = data.size(2);
  const int64_t kept = arrays[1].size(1);
  std::vector<int64_t> keys(length);
  std::vector<int64_t> order(length);
  for (int64_t lane = 0; lane < data.size(0) * inner; ++lane) {
    const auto at = [&](int64_t size, int64_t i) {
      return (lane / inner * size + i) * inner + lane % inner;
    };
    for (int64_t i = 0; i < length; ++i) {
      keys[i] = key_of(data, at(length, i));
    }
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + kept, [&](int64_t a, int64_t b) {
      if (keys[a] == keys[b]) {
        return settings.prefers_last ? a > b : a < b;
      }
      return (keys[a] > keys[b]) == settings.largest;
    });
    for (int64_t i = 0; i < kept; ++i) {
      arrays[1].set(at(kept, i), static_cast<double>(order[i]));
      arrays[2].copy(at(kept, i), data, at(length, order[i]));
    }
  }
}

void gather(Arrays& arrays) {
  const Array& data = arrays[0];
  const Array& indices = arrays[1];
  const int64_t inner = data.size(2);
  for (int64_t row = 0; row < data.size(0) * indices.elements() && data.elements() > 0; ++row) {
    const int64_t position = position_of(indices.integer(row % indices.elements()), data.size(1));
    arrays[2].copy(row * inner, data, (row / indices.elements() * data.size(1) + position) * inner,
                   inner);
  }
}

void scatter(const ScatterSettings& settings, Arrays& arrays) {
  const Array& sizes = arrays[1];
  const Array& updates = arrays[3];
  Array& result = arrays[4];
  result.copy(0, arrays[0], 0, result.elements());
  const int64_t length = updates.size(1);
  for (int64_t slice = 0; slice < updates.size(0) && result.elements() > 0; ++slice) {
    int64_t place = 0;
    for (int64_t axis = 0; axis < sizes.elements(); ++axis) {
      const int64_t size = sizes.integer(axis);
      place = place * size + position_of(arrays[2].integer(slice * sizes.elements() + axis), size);
    }
    if (settings.reduction == Reduction::none) {
      result.copy(place * length, updates, slice * length, length);
      continue;
    }
    for (int64_t i = 0; i < length; ++i) {
      const int64_t to = place * length + i;
      result.set(to,
                 reduced(settings.reduction, result.real(to), updates.real(slice * length + i)));
    }
  }
}

void one_hot(const OneHotSettings& settings, Arrays& arrays) {
  const Array& indices = arrays[0];
  Array& result = arrays[2];
  const int64_t depth = result.size(1);
  const int64_t inner = result.size(2);
  for (int64_t i = 0; i < result.elements(); ++i) {
    result.copy(i, arrays[1], 0);
  }
  for (int64_t i = 0; i < indices.elements(); ++i) {
    int64_t hot = indices.integer(i);
    hot += hot < 0 && settings.wraps_negative ? depth : 0;
    if (0 <= hot && hot < depth) {
      result.copy((i / inner * depth + hot) * inner + i % inner, arrays[1], 1);
    }
  }
}

}  // namespace opsweep::npu::firmware
