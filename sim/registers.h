#pragma once

#include <functional>
#include <map>

#include "sim/sockets.h"

namespace opsweep::sim {

/// A module whose socket exposes 64-bit registers, which take no time. An access that is not
/// declared is an error. Reading must have no side effects, so that a debugger may do it.
class RegisterFile : public Target {
 protected:
  explicit RegisterFile(const sc_core::sc_module_name& name);

  struct Register {
    std::function<uint64_t()> read;
    std::function<void(uint64_t)> write;
  };

  void declare(uint64_t offset, Register access) { registers_[offset] = std::move(access); }

 private:
  Response transport(Payload& payload, sc_core::sc_time& delay) override;
  unsigned inspect(Payload& payload) override;

  std::map<uint64_t, Register> registers_;
};

}  // namespace opsweep::sim
