#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opsweep {

/// One parameter of a family's cases.
struct Knob {
  std::string name;
  int64_t initial = 0;
  int64_t least = 0;
  int64_t most = 0;
  /// Other values worth trying inside any limits: remainders, ones, sizes just past a tile.
  std::vector<int64_t> interior;
  /// If set, the knob's value is an index into these.
  std::vector<std::string> choices;
  /// A size: cases cost more as it grows.
  bool is_extent = false;

  static Knob extent(std::string name, int64_t initial, std::vector<int64_t> interior);
  static Knob number(std::string name, int64_t initial, int64_t least, int64_t most,
                     std::vector<int64_t> interior);
  /// The first choice is the initial one.
  static Knob choice(std::string name, std::vector<std::string> choices);
  static Knob flag(std::string name, bool initial = false);

  std::string spell(int64_t value) const;
};

using Knobs = std::vector<Knob>;

/// A value for each knob.
using Params = std::vector<int64_t>;

Knobs operator+(Knobs knobs, const Knobs& more);

}  // namespace opsweep
