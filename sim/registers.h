#pragma once

#include <functional>
#include <map>

#include "sim/sockets.h"

namespace opsweep::sim {

/// A module whose socket exposes 64-bit registers. An access that is not declared is an error.
class RegisterFile : public Target {
 protected:
  using Target::Target;

  struct Register {
    std::function<uint64_t()> read;
    std::function<void(uint64_t)> write;
  };

  void declare(uint64_t offset, Register access) { registers_[offset] = std::move(access); }

 private:
  bool transport(Payload& payload, sc_core::sc_time& delay) override;

  std::map<uint64_t, Register> registers_;
};

}  // namespace opsweep::sim
