#include "models/bpu/hw/lanes.h"

#include <algorithm>

#include "core/vector_path.h"

namespace opsweep::bpu {
namespace {

template <class From, class To>
void convert(const From* from, size_t count, To* to) {
  vectorised([=] {
    std::transform(from, from + count, to, [](From value) { return static_cast<To>(value); });
  });
}

template <class Action>
void with_element_type(int width, Action action) {
  switch (width) {
    case 1:
      return action(int8_t{});
    case 2:
      return action(int16_t{});
    case 4:
      return action(int32_t{});
    default:
      return action(int64_t{});
  }
}

}  // namespace

void widen(const std::byte* elements, int width, std::span<int64_t> lanes) {
  with_element_type(width, [&]<class T>(T) {
    convert(reinterpret_cast<const T*>(elements), lanes.size(), lanes.data());
  });
}

void narrow(std::span<const int64_t> lanes, int width, std::byte* elements) {
  with_element_type(width, [&]<class T>(T) {
    convert(lanes.data(), lanes.size(), reinterpret_cast<T*>(elements));
  });
}

void clamp_all(std::span<int64_t> lanes, int64_t low, int64_t high) {
  vectorised([=] {
    std::transform(lanes.begin(), lanes.end(), lanes.begin(),
                   [low, high](int64_t lane) { return std::min(std::max(lane, low), high); });
  });
}

}  // namespace opsweep::bpu
