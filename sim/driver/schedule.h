#pragma once

#include "sim/driver/layout.h"

namespace opsweep::sim {

/// A step with its addresses and dependencies, as the sequencer gets it.
struct Command {
  Descriptor descriptor;
  uint32_t step = 0;
  /// A bit for each queue that it awaits for data. It awaits any other to be done with a buffer.
  uint16_t data_queues = 0;
};

struct Schedule {
  /// Each prefetch has moved up to just after the commands that it waits for.
  std::vector<Command> commands;
  Order order;
  Layout layout;
};

/// Gives the steps the layout's addresses, and the dependencies that their memory then implies.
Schedule link(const Listing& listing, Order order, Layout layout);

}  // namespace opsweep::sim
