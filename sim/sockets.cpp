#include "sim/sockets.h"

#include "core/error.h"

namespace opsweep::sim {

Initiator::Initiator(const char* name) : tlm::tlm_initiator_socket<>(name) {
  bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

void Initiator::transport(tlm::tlm_command command, uint64_t address, std::span<std::byte> bytes,
                          sc_core::sc_time& delay) {
  payload_.set_command(command);
  payload_.set_address(address);
  payload_.set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
  payload_.set_data_length(bytes.size());
  payload_.set_streaming_width(bytes.size());
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  (*this)->b_transport(payload_, delay);
  if (!payload_.is_response_ok()) {
    throw Error("{}: {} for {} bytes at {:#x}", name(), payload_.get_response_string(),
                bytes.size(), address);
  }
}

void Initiator::read(uint64_t address, std::span<std::byte> into, sc_core::sc_time& delay) {
  transport(tlm::TLM_READ_COMMAND, address, into, delay);
}

void Initiator::write(uint64_t address, std::span<const std::byte> from, sc_core::sc_time& delay) {
  transport(tlm::TLM_WRITE_COMMAND, address, {const_cast<std::byte*>(from.data()), from.size()},
            delay);
}

void Initiator::occupy(uint64_t bytes, sc_core::sc_time& delay) {
  // TLM-2.0 wants a data pointer even where it is ignored.
  std::byte unused{};
  transport(tlm::TLM_IGNORE_COMMAND, 0, {&unused, bytes}, delay);
}

std::byte* Initiator::try_direct(uint64_t address, uint64_t size) {
  tlm::tlm_dmi dmi;
  payload_.set_address(address);
  payload_.set_data_length(size);
  if (!(*this)->get_direct_mem_ptr(payload_, dmi) || !dmi.is_read_write_allowed() ||
      address < dmi.get_start_address() || address > dmi.get_end_address() + 1 ||
      size > dmi.get_end_address() + 1 - address) {
    return nullptr;
  }
  return reinterpret_cast<std::byte*>(dmi.get_dmi_ptr()) + (address - dmi.get_start_address());
}

std::span<std::byte> Initiator::direct(uint64_t address, uint64_t size) {
  std::byte* first = try_direct(address, size);
  if (first == nullptr) {
    throw Error("{}: {} bytes at {:#x} lie outside the memory", name(), size, address);
  }
  return {first, size};
}

Target::Target(const sc_core::sc_module_name& name) : sc_module(name) {
  socket.register_b_transport(this, &Target::on_transport);
  socket.register_get_direct_mem_ptr(this, &Target::on_direct);
}

void Target::on_transport(int /*port*/, Payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(transport(payload, delay) ? tlm::TLM_OK_RESPONSE
                                                        : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

bool Target::on_direct(int /*port*/, Payload& payload, tlm::tlm_dmi& dmi) {
  return grant(payload, dmi);
}

std::span<std::byte> bytes_of(Payload& payload) {
  return {reinterpret_cast<std::byte*>(payload.get_data_ptr()), payload.get_data_length()};
}

}  // namespace opsweep::sim
