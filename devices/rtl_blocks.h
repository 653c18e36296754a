#pragma once

#include "devices/device.h"
#include "sim/rtl_harness.h"

namespace opsweep {

/// The Verilated blocks of a model, loaded from their module.
class RtlBlocks {
 public:
  /// Takes its own settings out of the choice.
  RtlBlocks(const std::string& model, DeviceChoice& choice);

  /// Replaces the model's factories with the module's.
  template <class Factories>
  Factories cores() const {
    Factories factories;
    reinterpret_cast<void (*)(const sim::RtlOptions&, Factories&)>(entry_)(options_, factories);
    return factories;
  }

  /// Why the case is skipped, if the blocks would be busy on it for too long.
  std::optional<std::string> too_slow(Cycles busy_cycles) const;

 private:
  sim::RtlOptions options_;
  Cycles most_cycles_ = 20'000;
  void* entry_ = nullptr;
};

}  // namespace opsweep
