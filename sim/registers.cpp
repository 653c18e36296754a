#include "sim/registers.h"

#include <cstring>

namespace opsweep::sim {

bool RegisterFile::transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  const auto found = registers_.find(payload.get_address());
  uint64_t value = 0;
  if (found == registers_.end() || payload.get_data_length() != sizeof value) {
    return false;
  }
  const Register& access = found->second;
  if (payload.is_write() && access.write) {
    std::memcpy(&value, payload.get_data_ptr(), sizeof value);
    access.write(value);
    return true;
  }
  if (payload.is_read() && access.read) {
    value = access.read();
    std::memcpy(payload.get_data_ptr(), &value, sizeof value);
    return true;
  }
  return false;
}

}  // namespace opsweep::sim
