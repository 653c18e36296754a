#include "sim/memory.h"

#include <algorithm>
#include <cstring>

#include "core/huge_pages.h"

namespace opsweep::sim {

namespace {

constexpr int pattern = 0xa5;

}  // namespace

Memory::Memory(const sc_core::sc_module_name& name, size_t size) : Target(name) { reset(size); }

std::span<std::byte> Memory::reset(size_t size) {
  constexpr size_t kept_between_jobs = size_t{256} << 20U;
  if (bytes_.capacity() > kept_between_jobs) {
    bytes_ = std::vector<std::byte>();
  }
  if (size > bytes_.capacity()) {
    bytes_.clear();
    bytes_.reserve(size);
    ask_for_huge_pages(bytes_.data(), size);
  }
  bytes_.assign(size, std::byte{pattern});
  reached_pages_.assign(size / page_bytes + 1, 0);
  return bytes_;
}

void Memory::wipe() {
  for (size_t page = 0; page < reached_pages_.size(); ++page) {
    if (reached_pages_[page] != 0) {
      const size_t first = page * page_bytes;
      std::memset(bytes_.data() + first, pattern, std::min(page_bytes, bytes_.size() - first));
      reached_pages_[page] = 0;
    }
  }
}

void Memory::reach(uint64_t first, uint64_t last) {
  std::fill(&reached_pages_[first / page_bytes], &reached_pages_[last / page_bytes] + 1, 1);
}

Response Memory::transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  // A timing-only job names addresses for which no memory has been set aside.
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
    return tlm::TLM_OK_RESPONSE;
  }
  const uint64_t first = payload.get_address();
  const std::span<std::byte> data = bytes_of(payload);
  if (first > bytes_.size() || bytes_.size() - first < data.size()) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  reach(first, first + data.size() - 1);
  std::byte* cells = bytes_.data() + first;
  std::copy_n(payload.is_write() ? data.data() : cells, data.size(),
              payload.is_write() ? cells : data.data());
  return tlm::TLM_OK_RESPONSE;
}

bool Memory::grant(Payload& payload, tlm::tlm_dmi& dmi) {
  const uint64_t address = payload.get_address();
  if (bytes_.empty() || address > bytes_.size()) {
    dmi.set_start_address(bytes_.size());
    return false;
  }
  // Only the pages that were asked for, since whatever is granted has to be wiped.
  const uint64_t end = bytes_.size() - 1;
  const uint64_t first = std::min(address, end) / page_bytes * page_bytes;
  const uint64_t last = std::min((address + payload.get_data_length()) | (page_bytes - 1), end);
  reach(first, last);
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(&bytes_[first]));
  dmi.set_start_address(first);
  dmi.set_end_address(last);
  dmi.allow_read_write();
  return true;
}

}  // namespace opsweep::sim
