#include "conformance/runs/outage.h"

#include <algorithm>

#include "devices/child_process.h"

namespace opsweep {
namespace {

/// A Linux board boots in under a minute.
constexpr double usual_reconnect_seconds = 120;
constexpr double seconds_between_tries = 0.5;

bool is_behind_link(const DeviceChoice& device) {
  return kind_of(device).behind_link ||
         (!device.reference.empty() && kind_of({.name = device.reference}).behind_link);
}

}  // namespace

Outage::Outage(const DeviceChoice& device)
    : power_cycle_(device.reconnection.power_cycle), is_expected_(device.reconnection.is_given()) {
  if (is_expected_ || is_behind_link(device)) {
    seconds_ = device.reconnection.seconds.value_or(usual_reconnect_seconds);
  }
}

void Outage::start_succeeded() {
  is_expected_ = true;
  until_.reset();
  cycling_.clear();
}

void Outage::start_failed(const std::string& message, bool others_run) {
  if (!is_tolerated() || !is_expected_) {
    throw Error("the device could not start: {}", message);
  }
  if (!until_) {
    fmt::print(stderr, "opsweep: the device does not answer; trying for {:g} seconds\n", seconds_);
    until_ = after(seconds_);
  }
  if (!power_cycle_.empty() && cycling_.empty() && !others_run) {
    cycle_power();
    until_ = after(seconds_);
  }
  // A try that began in time may have hung on a board that is up by now.
  if (last_try_ > *until_) {
    throw Error("the device could not start in {:g} seconds of trying{}: {}", seconds_, cycling_,
                message);
  }
  next_try_ = after(seconds_between_tries);
}

void Outage::cycle_power() {
  fmt::print(stderr, "opsweep: cycling the device's power\n");
  try {
    // Our standard output may be JSON.
    run_to_completion({"/bin/sh", "-c", "exec >&2\n" + power_cycle_});
    cycling_ = ", after its power was cycled";
  } catch (const Error&) {
    cycling_ = fmt::format(", and `{}` failed", power_cycle_);
  }
}

std::chrono::steady_clock::time_point after(double seconds) {
  using Clock = std::chrono::steady_clock;
  constexpr double a_year = 3e7;
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(
                            std::chrono::duration<double>(std::min(seconds, a_year)));
}

}  // namespace opsweep
