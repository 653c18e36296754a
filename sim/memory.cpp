#include "sim/memory.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include <sys/mman.h>

namespace opsweep::sim {

namespace {

constexpr int pattern = 0xa5;

/// Faulting small pages in takes longer than a network's transfers do. A refusal costs only time.
void ask_for_huge_pages(void* first, size_t size) {
  constexpr size_t huge_page = size_t{2} << 20U;
  if (std::align(huge_page, huge_page, first, size) != nullptr) {
    madvise(first, size / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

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

bool Memory::reach(const Payload& payload) {
  const uint64_t first = payload.get_address();
  if (first > bytes_.size() || bytes_.size() - first < payload.get_data_length()) {
    return false;
  }
  const size_t last_page = (first + payload.get_data_length()) / page_bytes;
  std::fill(&reached_pages_[first / page_bytes], &reached_pages_[last_page] + 1, 1);
  return true;
}

bool Memory::transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
    return true;
  }
  if (!reach(payload)) {
    return false;
  }
  const std::span<std::byte> data = bytes_of(payload);
  std::byte* cells = bytes_.data() + payload.get_address();
  std::copy_n(payload.is_write() ? data.data() : cells, data.size(),
              payload.is_write() ? cells : data.data());
  return true;
}

bool Memory::grant(Payload& payload, tlm::tlm_dmi& dmi) {
  dmi.set_dmi_ptr(reinterpret_cast<unsigned char*>(bytes_.data()));
  dmi.set_start_address(0);
  dmi.set_end_address(bytes_.size() - 1);
  dmi.allow_read_write();
  return reach(payload);
}

}  // namespace opsweep::sim
