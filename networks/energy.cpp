#include "networks/energy.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace opsweep {

std::optional<EnergyCosts> EnergyCosts::from(const Settings& picojoules) {
  if (picojoules.empty()) {
    return std::nullopt;
  }
  EnergyCosts costs;
  const std::map<std::string, double*> fields{
      {"mac", &costs.mac}, {"sram_byte", &costs.sram_byte}, {"dram_byte", &costs.dram_byte}};
  for (const auto& [key, text] : picojoules) {
    if (!fields.contains(key)) {
      throw InputError("energy has no cost '{}' (it has: mac, sram_byte, dram_byte)", key);
    }
    const auto value = parse_number<double>(text);
    if (!value || !std::isfinite(*value) || *value < 0) {
      throw InputError("the energy of {} is '{}', not a number of picojoules from 0 up", key, text);
    }
    *fields.at(key) = *value;
  }
  for (const auto& [key, field] : fields) {
    if (!picojoules.contains(key)) {
      throw InputError("energy needs the picojoules of {} too, since it has no default", key);
    }
  }
  return costs;
}

Energy EnergyCosts::of(const Effort& effort) const {
  const auto microjoules = [](int64_t count, double each) {
    return static_cast<double>(count) * each / 1e6;
  };
  return {microjoules(effort.macs, mac), microjoules(effort.sram_bytes, sram_byte),
          microjoules(effort.dram_bytes, dram_byte)};
}

}  // namespace opsweep
