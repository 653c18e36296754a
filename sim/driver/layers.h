#pragma once

// A listing seen as layers of tiles, which is the grain at which its steps may change places.

#include <array>

#include "sim/driver/listing.h"

namespace opsweep::sim {

/// The steps of one pass of a node over its arrays. They keep their order, but other layers' tiles
/// may come between its own.
struct Layer {
  /// So many tiles of an earlier layer must have run.
  struct Need {
    uint32_t layer = 0;
    uint32_t tiles = 0;
  };

  /// Some loads, the commands on them, and the stores of their results.
  struct TileSteps {
    uint32_t begin = 0;
    uint32_t end = 0;
    std::vector<Need> needs;
  };

  struct Traffic {
    uint32_t region = 0;
    int64_t bytes = 0;
  };

  std::vector<TileSteps> tiles;
  /// By queue, for the compute units.
  std::array<Cycles, max_queues> busy{};
  /// To and from each array that is no constant.
  std::vector<Traffic> traffic;
  /// The most that its constants take of SRAM at once.
  int64_t constant_bytes = 0;
  /// The share of its arrays that it works on at a time: 1 if it passes over them repeatedly.
  double grain = 1;
  /// One past the last layer that it needs anything of.
  uint32_t suppliers_end = 0;
  /// It writes over what an earlier layer reads, so all before it must have ended.
  bool overwrites = false;
};

std::vector<Layer> layers_of(const Listing& listing);

}  // namespace opsweep::sim
