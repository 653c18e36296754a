#pragma once

#include <map>

#include "sim/descriptor.h"
#include "sim/driver/view.h"

namespace opsweep::sim {

/// Remembers which commands last touched each part of a memory, so that a driver can write its
/// commands in serial order and have their dependencies derived.
class Hazards {
 public:
  /// Command `number` (counted from 1) of `queue` reads the range; raises `after` to its writers.
  void read(Range range, uint8_t queue, uint32_t number, Progress& after);
  /// The same for a write, which must also follow the readers.
  void write(Range range, uint8_t queue, uint32_t number, Progress& after);

 private:
  struct Use {
    Progress written{};
    Progress touched{};
  };
  using Uses = std::map<int64_t, Use>;

  /// `next` is the first entry beyond the address.
  Uses::iterator cut_at(int64_t address, Uses::iterator next);
  /// Makes entries begin at both ends of the range, and returns them.
  std::pair<Uses::iterator, Uses::iterator> cut_out(Range range);

  /// Each entry holds up to the next one's address.
  Uses uses_{{0, {}}};
};

}  // namespace opsweep::sim
