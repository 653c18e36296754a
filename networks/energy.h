#pragma once

#include <optional>

#include "core/settings.h"

namespace opsweep {

/// What a run, or one node of it, did that takes energy.
struct Effort {
  int64_t macs = 0;
  int64_t sram_bytes = 0;
  int64_t dram_bytes = 0;
};

/// In microjoules.
struct Energy {
  double macs = 0;
  double sram = 0;
  double dram = 0;

  double total() const { return macs + sram + dram; }
};

/// A user's own picojoules for each. We have no figures to default to.
struct EnergyCosts {
  double mac = 0;
  double sram_byte = 0;
  double dram_byte = 0;

  /// Nothing if none is given. Throws InputError unless all three are.
  static std::optional<EnergyCosts> from(const Settings& picojoules);

  Energy of(const Effort& effort) const;
};

}  // namespace opsweep
