#include "conformance/runs/sweep_options.h"

#include <cmath>
#include <sstream>

namespace opsweep {

Shard Shard::parse(const std::string& text) {
  constexpr int64_t most_shards = 100'000;
  std::istringstream stream(text);
  Shard shard;
  char slash = 0;
  stream >> shard.number >> slash >> shard.count;
  if (stream.fail() || !stream.eof() || slash != '/' || shard.number < 1 ||
      shard.number > shard.count || shard.count > most_shards) {
    throw InputError("the shard is '{}', not I/N with 1 <= I <= N <= {}", text, most_shards);
  }
  return shard;
}

SweepOptions with_defaults(const Target& target, SweepOptions options) {
  DeviceChoice& device = options.device;
  if (device.name.empty()) {
    device.name = target.default_device;
  }
  const bool built_in = kind_of(device).built_in;
  if (!built_in && !device.fault.empty()) {
    throw InputError("--fault needs a built-in model, which {} is not", device.name);
  }
  if (const double seconds = device.reconnection.seconds.value_or(0);
      !(seconds >= 0 && std::isfinite(seconds))) {
    throw InputError("--reconnect is {}, not a number of seconds from 0 up", seconds);
  }
  if (device.reconnection.seconds == 0 && !device.reconnection.power_cycle.empty()) {
    throw InputError("--power-cycle needs time to work, and --reconnect is 0");
  }
  if (options.budget && !(*options.budget > 0 && std::isfinite(*options.budget))) {
    throw InputError("--budget is {}, not a positive number of minutes", *options.budget);
  }
  options.required.limits = options.required.limits || built_in;
  return options;
}

}  // namespace opsweep
