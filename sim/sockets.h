#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <systemc>
#include <tlm>

#include <tlm_utils/multi_passthrough_target_socket.h>

namespace opsweep::sim {

using Payload = tlm::tlm_generic_payload;

/// An initiator socket for blocking transport and direct memory access.
class Initiator : public tlm::tlm_initiator_socket<>, private tlm::tlm_bw_transport_if<> {
 public:
  explicit Initiator(const char* name);

  /// These add the time taken to `delay`, and throw if the target reports an error.
  void read(uint64_t address, std::span<std::byte> into, sc_core::sc_time& delay);
  void write(uint64_t address, std::span<const std::byte> from, sc_core::sc_time& delay);
  /// Takes the time of a transfer of so many bytes, and moves none.
  void occupy(uint64_t bytes, sc_core::sc_time& delay);
  /// The target's own bytes. Throws if they are not all there.
  std::span<std::byte> direct(uint64_t address, uint64_t size);

  /// The same, or null if the target grants no direct access to them.
  std::byte* try_direct(uint64_t address, uint64_t size);

 private:
  void transport(tlm::tlm_command command, uint64_t address, std::span<std::byte> bytes,
                 sc_core::sc_time& delay);
  tlm::tlm_sync_enum nb_transport_bw(Payload&, tlm::tlm_phase&, sc_core::sc_time&) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}

  Payload payload_;
};

/// A module with a target socket that any number of initiators may bind to.
class Target : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Target> socket{"socket"};

 protected:
  explicit Target(const sc_core::sc_module_name& name);

  /// Returns whether the address was valid.
  virtual bool transport(Payload& payload, sc_core::sc_time& delay) = 0;
  /// Returns whether it grants direct access to the payload's range.
  virtual bool grant(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) { return false; }

 private:
  void on_transport(int port, Payload& payload, sc_core::sc_time& delay);
  bool on_direct(int port, Payload& payload, tlm::tlm_dmi& dmi);
};

std::span<std::byte> bytes_of(Payload& payload);

}  // namespace opsweep::sim
