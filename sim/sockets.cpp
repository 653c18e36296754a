#include "sim/sockets.h"

#include <algorithm>

#include "core/error.h"

namespace opsweep::sim {
namespace {

tlm::tlm_command command_for(Access access) {
  return access == Access::read ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND;
}

/// Those that apply to the data: a shorter pattern repeats, and a longer one is cut.
std::span<const unsigned char> byte_enables(const Payload& payload) {
  return {payload.get_byte_enable_ptr(),
          std::min(payload.get_byte_enable_length(), payload.get_data_length())};
}

}  // namespace

std::optional<Access> access_of(const Payload& payload) {
  if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
    return payload.is_read() ? Access::read : Access::write;
  }
  const auto* timing = payload.get_extension<TimingOnly>();
  return timing != nullptr ? std::optional(timing->access) : std::nullopt;
}

std::span<std::byte> bytes_of(Payload& payload) {
  return {reinterpret_cast<std::byte*>(payload.get_data_ptr()), payload.get_data_length()};
}

Initiator::Initiator(const char* name) : tlm::tlm_initiator_socket<>(name) {
  bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  timing_payload_.set_command(tlm::TLM_IGNORE_COMMAND);
  timing_payload_.set_extension(timing_);
}

void Initiator::transport(Payload& payload, uint64_t address, std::span<std::byte> bytes,
                          sc_core::sc_time& delay) {
  if (bytes.empty()) {
    return;
  }
  // The payload is reused, so whatever a target or an interconnect may change is set afresh.
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
  payload.set_data_length(bytes.size());
  payload.set_streaming_width(bytes.size());
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  (*this)->b_transport(payload, delay);
  if (!payload.is_response_ok()) {
    throw Error("{}: {} for {} bytes at {:#x}", name(), payload.get_response_string(), bytes.size(),
                address);
  }
}

void Initiator::read(uint64_t address, std::span<std::byte> into, sc_core::sc_time& delay) {
  data_payload_.set_read();
  transport(data_payload_, address, into, delay);
}

void Initiator::write(uint64_t address, std::span<const std::byte> from, sc_core::sc_time& delay) {
  data_payload_.set_write();
  transport(data_payload_, address, {const_cast<std::byte*>(from.data()), from.size()}, delay);
}

void Initiator::occupy(Access access, uint64_t address, size_t bytes, sc_core::sc_time& delay) {
  if (ignored_bytes_.size() < bytes) {
    ignored_bytes_.resize(bytes);
  }
  timing_->access = access;
  transport(timing_payload_, address, {ignored_bytes_.data(), bytes}, delay);
}

std::byte* Initiator::try_direct(uint64_t address, uint64_t size, Access access) {
  tlm::tlm_dmi dmi;
  data_payload_.set_command(command_for(access));
  data_payload_.set_address(address);
  // A target need not read the length. Our own take it as a hint of how much to grant.
  data_payload_.set_data_ptr(nullptr);
  data_payload_.set_data_length(std::min<uint64_t>(size, UINT32_MAX));
  data_payload_.set_dmi_allowed(false);
  data_payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  if (!(*this)->get_direct_mem_ptr(data_payload_, dmi) ||
      !(access == Access::read ? dmi.is_read_allowed() : dmi.is_write_allowed())) {
    return nullptr;
  }
  const uint64_t first = dmi.get_start_address();
  const uint64_t last = dmi.get_end_address();
  if (address < first || (size > 0 && (address > last || size - 1 > last - address))) {
    return nullptr;
  }
  return reinterpret_cast<std::byte*>(dmi.get_dmi_ptr()) + (address - first);
}

std::span<std::byte> Initiator::direct(uint64_t address, uint64_t size, Access access) {
  std::byte* first = try_direct(address, size, access);
  if (first == nullptr) {
    throw Error("{}: {} bytes at {:#x} lie outside the memory", name(), size, address);
  }
  return {first, size};
}

Target::Target(const sc_core::sc_module_name& name) : sc_module(name) {
  socket.register_b_transport(this, &Target::on_transport);
  socket.register_get_direct_mem_ptr(this, &Target::on_direct);
  socket.register_transport_dbg(this, &Target::on_debug);
}

void Target::accept_non_blocking() { socket.register_nb_transport_fw(this, &Target::on_phase); }

Response Target::respond(Payload& payload, sc_core::sc_time& delay) {
  if (payload.get_data_ptr() == nullptr || payload.get_data_length() == 0) {
    return tlm::TLM_GENERIC_ERROR_RESPONSE;
  }
  // The standard forbids a width of 0, but many initiators leave it so to mean no streaming.
  const unsigned width = payload.get_streaming_width();
  if (width != 0 && width < payload.get_data_length()) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  if (payload.get_byte_enable_ptr() != nullptr) {
    const std::span<const unsigned char> enables = byte_enables(payload);
    const auto all_are = [&](unsigned char state) {
      return !enables.empty() && std::ranges::count(enables, state) == std::ssize(enables);
    };
    if (all_are(TLM_BYTE_DISABLED)) {
      return tlm::TLM_OK_RESPONSE;
    }
    if (!all_are(TLM_BYTE_ENABLED)) {
      return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }
  }
  return transport(payload, delay);
}

void Target::on_transport(int /*port*/, Payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(respond(payload, delay));
}

tlm::tlm_sync_enum Target::on_phase(int port, Payload& payload, tlm::tlm_phase& phase,
                                    sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) {
    // Nothing is ever outstanding, so this can only be an ignorable phase.
    return tlm::TLM_ACCEPTED;
  }
  on_transport(port, payload, delay);
  return tlm::TLM_COMPLETED;
}

bool Target::on_direct(int /*port*/, Payload& payload, tlm::tlm_dmi& dmi) {
  return grant(payload, dmi);
}

unsigned Target::on_debug(int /*port*/, Payload& payload) { return inspect(payload); }

}  // namespace opsweep::sim
