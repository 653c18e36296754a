#pragma once

#include <chrono>

#include "devices/device.h"

namespace opsweep {

/// Decides when to try a device again that does not start, and when to give it up.
class Outage {
 public:
  /// It waits for nothing.
  Outage() = default;
  /// It waits for a device behind a link, and for any other if the user says so.
  explicit Outage(const DeviceChoice& device);

  /// Whether a dropped link is waited for at all.
  bool is_tolerated() const { return seconds_ > 0; }
  bool is_going_on() const { return until_.has_value(); }
  bool may_try() const { return Clock::now() >= next_try_; }

  void start_tried() { last_try_ = Clock::now(); }
  void start_succeeded();
  /// Throws if the device is given up. Its power is cycled only if no copy of it is running.
  void start_failed(const std::string& message, bool others_run);

 private:
  using Clock = std::chrono::steady_clock;

  void cycle_power();

  double seconds_ = 0;
  std::string power_cycle_;
  /// Until a device has answered, a wrong command is likelier than a reboot.
  bool is_expected_ = false;
  std::optional<Clock::time_point> until_;
  Clock::time_point last_try_;
  Clock::time_point next_try_;
  /// What came of cycling the power in this outage, if that was done.
  std::string cycling_;
};

/// The time that lies so many seconds ahead, or a year.
std::chrono::steady_clock::time_point after(double seconds);

}  // namespace opsweep
