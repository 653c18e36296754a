#pragma once

// A device at the far end of a link, such as ssh or adb, may go away and come back.

#include <optional>
#include <string>

#include "core/error.h"

namespace opsweep {

/// The device's program ended without an answer, and without a sign that it crashed.
class LinkLost : public Error {
 public:
  using Error::Error;
};

/// What the user says to do when the link drops.
struct Reconnection {
  /// For how long to keep trying. 0 blames the case at once.
  std::optional<double> seconds;
  /// A shell command, run once if the first try fails.
  std::string power_cycle;

  bool is_given() const { return seconds || !power_cycle.empty(); }
};

}  // namespace opsweep
