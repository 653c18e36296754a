#include "sim/memory.h"

#include <cstring>

namespace opsweep::sim {

Memory::Memory(const sc_core::sc_module_name& name, size_t size) : Target(name) { reset(size); }

void Memory::reset(size_t size) {
  constexpr size_t kept_between_jobs = size_t{256} << 20U;
  if (bytes_.capacity() > kept_between_jobs) {
    bytes_ = std::vector<std::byte>();
  }
  bytes_.resize(size);
  std::memset(bytes_.data(), 0xa5, size);
}

bool Memory::transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
    return true;
  }
  const std::span<std::byte> data = bytes_of(payload);
  if (payload.get_address() > bytes_.size() ||
      bytes_.size() - payload.get_address() < data.size()) {
    return false;
  }
  std::byte* cells = bytes_.data() + payload.get_address();
  std::memcpy(payload.is_write() ? cells : data.data(), payload.is_write() ? data.data() : cells,
              data.size());
  return true;
}

}  // namespace opsweep::sim
