#pragma once

#include <functional>
#include <memory>

#include "core/cycles.h"

namespace sc_core {
class sc_simcontext;
class sc_time;
}  // namespace sc_core

namespace opsweep::sim {

/// One cycle is one nanosecond of SystemC time, whatever the clock.
sc_core::sc_time duration_of(double cycles);
Cycles now();

/// A SystemC kernel of its own, so that a process can build one platform after another.
/// Declare it before the modules, and call stop() before they are destroyed.
class Simulation {
 public:
  Simulation();
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  /// Runs until no event is pending.
  void run();
  /// Unwinds every process.
  void stop();
  /// Makes this the kernel that new modules, events and now() belong to.
  void activate();

 private:
  std::unique_ptr<sc_core::sc_simcontext> context_;
};

}  // namespace opsweep::sim
