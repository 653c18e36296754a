#pragma once

#include <cstdint>
#include <vector>

namespace opsweep {

/// SplitMix64 with distributions of its own, since the standard library's differ between vendors.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }

  /// Both ends included.
  int64_t integer(int64_t low, int64_t high) {
    using Wide = unsigned __int128;
    const Wide count = Wide{static_cast<uint64_t>(high) - static_cast<uint64_t>(low)} + 1;
    return static_cast<int64_t>(static_cast<uint64_t>(low) +
                                static_cast<uint64_t>(bits() * count >> 64U));
  }

  double real(double low, double high) {
    return low + (high - low) * (static_cast<double>(bits() >> 11U) * 0x1p-53);
  }

  bool chance(double probability) { return real(0, 1) < probability; }
  int sign() { return chance(0.5) ? 1 : -1; }

  template <class T>
  const T& pick(const std::vector<T>& items) {
    return items[integer(0, std::ssize(items) - 1)];
  }

 private:
  uint64_t state_;
};

}  // namespace opsweep
