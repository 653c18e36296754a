#pragma once

// The two ends of IEEE 1666's base protocol. The rules on a payload's attributes are kept here, so
// that no module has to know them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

#include <tlm_utils/multi_passthrough_target_socket.h>

namespace opsweep::sim {

using Payload = tlm::tlm_generic_payload;
using Response = tlm::tlm_response_status;

enum class Access { read, write };

/// An ignorable extension of a TLM_IGNORE_COMMAND payload, which stands for the time of a read or a
/// write at its address and of its length. The data goes by direct access, or the job has none.
struct TimingOnly : tlm::tlm_extension<TimingOnly> {
  Access access = Access::read;

  tlm::tlm_extension_base* clone() const override { return new TimingOnly(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    access = static_cast<const TimingOnly&>(other).access;
  }
};

/// What the payload does, or takes the time of. Nothing if it is to be ignored altogether.
std::optional<Access> access_of(const Payload& payload);

std::span<std::byte> bytes_of(Payload& payload);

/// An initiator socket for blocking transport and direct memory access.
class Initiator : public tlm::tlm_initiator_socket<>, private tlm::tlm_bw_transport_if<> {
 public:
  explicit Initiator(const char* name);

  /// These add the time taken to `delay`, and throw if the target reports an error. The protocol
  /// has no empty transaction, so for no bytes they send nothing.
  void read(uint64_t address, std::span<std::byte> into, sc_core::sc_time& delay);
  void write(uint64_t address, std::span<const std::byte> from, sc_core::sc_time& delay);
  /// Takes the time of that access, and moves no data. It is meant for one burst.
  void occupy(Access access, uint64_t address, size_t bytes, sc_core::sc_time& delay);

  /// The target's own bytes. Throws if they are not all there.
  std::span<std::byte> direct(uint64_t address, uint64_t size, Access access = Access::read);
  /// The same, or null if the target grants no such access to them. The grant is not kept, so the
  /// pointer is good only until the caller next waits.
  std::byte* try_direct(uint64_t address, uint64_t size, Access access = Access::read);

 private:
  void transport(Payload& payload, uint64_t address, std::span<std::byte> bytes,
                 sc_core::sc_time& delay);
  tlm::tlm_sync_enum nb_transport_bw(Payload&, tlm::tlm_phase&, sc_core::sc_time&) override {
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}

  Payload data_payload_;
  Payload timing_payload_;
  /// Owned by `timing_payload_`.
  TimingOnly* timing_ = new TimingOnly;
  /// A payload's array must be as long as it says, even where it is ignored.
  std::vector<std::byte> ignored_bytes_;
};

/// A module with a target socket that any number of initiators may bind to. It answers streaming
/// and partly enabled transactions with the standard errors, and does nothing for one that has no
/// byte enabled.
class Target : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<Target> socket{"socket"};

 protected:
  explicit Target(const sc_core::sc_module_name& name);

  /// Also completes each non-blocking request at once. Only for a `transport` that never waits.
  void accept_non_blocking();

  /// Gets a whole, plain transaction. Its command may be TLM_IGNORE_COMMAND.
  virtual Response transport(Payload& payload, sc_core::sc_time& delay) = 0;
  /// Returns whether it grants direct access around the payload's address.
  virtual bool grant(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) { return false; }
  /// For a debugger: no time and no side effects. Returns how many bytes it moved.
  virtual unsigned inspect(Payload& /*payload*/) { return 0; }

 private:
  Response respond(Payload& payload, sc_core::sc_time& delay);
  void on_transport(int port, Payload& payload, sc_core::sc_time& delay);
  tlm::tlm_sync_enum on_phase(int port, Payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);
  bool on_direct(int port, Payload& payload, tlm::tlm_dmi& dmi);
  unsigned on_debug(int port, Payload& payload);
};

}  // namespace opsweep::sim
