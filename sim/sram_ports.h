#pragma once

#include <systemc>
#include <vector>

namespace opsweep::sim {

/// The bandwidth of SRAM, which the compute units and the DMA engines share. While they ask for
/// more than there is, all slow down by the same factor.
class SramPorts {
 public:
  explicit SramPorts(int64_t bytes_per_cycle)
      : bytes_per_cycle_(static_cast<double>(bytes_per_cycle)) {}

  /// Waits until a command that would take `unhindered` has moved its bytes, at an even rate.
  void draw(int64_t bytes, const sc_core::sc_time& unhindered);

 private:
  struct Drawer {
    double bytes_per_cycle = 0;
    /// At full speed.
    double cycles_left = 0;
  };

  /// Credits the drawers with their progress since the last change.
  void catch_up();
  void set_pace();

  double bytes_per_cycle_;
  std::vector<Drawer*> drawers_;
  /// Of full speed.
  double pace_ = 1;
  sc_core::sc_time caught_up_;
  sc_core::sc_event pace_changed_;
};

}  // namespace opsweep::sim
