#include "sim/sram_ports.h"

#include <algorithm>
#include <utility>

#include "sim/simulation.h"

namespace opsweep::sim {

void SramPorts::draw(int64_t bytes, const sc_core::sc_time& unhindered) {
  const double cycles =
      std::max(unhindered / duration_of(1), static_cast<double>(bytes) / bytes_per_cycle_);
  if (cycles == 0) {
    return;
  }
  Drawer drawer{static_cast<double>(bytes) / cycles, cycles};
  catch_up();
  drawers_.push_back(&drawer);
  set_pace();
  // Less than the kernel's resolution is what rounding leaves.
  const double tick = sc_core::sc_time::from_value(1) / duration_of(1);
  while (drawer.cycles_left / pace_ > 0.75 * tick) {
    sc_core::wait(duration_of(drawer.cycles_left / pace_), pace_changed_);
    catch_up();
  }
  std::erase(drawers_, &drawer);
  set_pace();
}

void SramPorts::catch_up() {
  const sc_core::sc_time& current = sc_core::sc_time_stamp();
  const double progress = (current - std::exchange(caught_up_, current)) / duration_of(1) * pace_;
  for (Drawer* drawer : drawers_) {
    drawer->cycles_left -= progress;
  }
}

void SramPorts::set_pace() {
  double demand = 0;
  for (const Drawer* drawer : drawers_) {
    demand += drawer->bytes_per_cycle;
  }
  const double pace = bytes_per_cycle_ / std::max(demand, bytes_per_cycle_);
  if (std::exchange(pace_, pace) != pace) {
    pace_changed_.notify();
  }
}

}  // namespace opsweep::sim
