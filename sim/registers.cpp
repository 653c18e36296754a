#include "sim/registers.h"

#include <cstring>

namespace opsweep::sim {

RegisterFile::RegisterFile(const sc_core::sc_module_name& name) : Target(name) {
  accept_non_blocking();
}

Response RegisterFile::transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  const auto found = registers_.find(payload.get_address());
  if (found == registers_.end()) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  uint64_t value = 0;
  if (payload.get_data_length() != sizeof value) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  const Register& access = found->second;
  if ((payload.is_write() && !access.write) || (payload.is_read() && !access.read)) {
    return tlm::TLM_COMMAND_ERROR_RESPONSE;
  }
  if (payload.is_write()) {
    std::memcpy(&value, payload.get_data_ptr(), sizeof value);
    access.write(value);
  } else if (payload.is_read()) {
    value = access.read();
    std::memcpy(payload.get_data_ptr(), &value, sizeof value);
  }
  return tlm::TLM_OK_RESPONSE;
}

unsigned RegisterFile::inspect(Payload& payload) {
  sc_core::sc_time delay;
  const bool was_read = payload.is_read() && transport(payload, delay) == tlm::TLM_OK_RESPONSE;
  return was_read ? payload.get_data_length() : 0;
}

}  // namespace opsweep::sim
