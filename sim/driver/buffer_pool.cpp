#include "sim/driver/buffer_pool.h"

#include <algorithm>

namespace opsweep::sim {
namespace {

constexpr int64_t least_tile_space = 256 << 10;

int64_t aligned_down(int64_t bytes) { return bytes / Program::alignment * Program::alignment; }

}  // namespace

BufferPool::BufferPool(int64_t sram_bytes, double ring_share)
    : buffer_bytes_(aligned_down(std::max(sram_bytes / 4, std::min(sram_bytes, least_tile_space)) /
                                 Program::buffer_count)) {
  for (int64_t i = 0; i < Program::buffer_count; ++i) {
    free_buffers_.push_back(i * buffer_bytes_);
  }
  ring_head_ = Program::buffer_count * buffer_bytes_;
  const auto ring_bytes = static_cast<int64_t>(static_cast<double>(sram_bytes) * ring_share);
  ring_ = {ring_head_, ring_head_ + aligned_down(std::min(ring_bytes, sram_bytes - ring_head_))};
  activation_space_ = {ring_.end, sram_bytes};
}

int64_t BufferPool::largest_in_ring() const { return aligned_down((ring_.end - ring_.begin) / 3); }

Buffer BufferPool::allocate(int width, int64_t elements) {
  if (free_buffers_.empty() || width * elements > buffer_bytes_) {
    throw Error("no SRAM buffer is free for {} bytes", width * elements);
  }
  const uint32_t address = free_buffers_.front();
  free_buffers_.pop_front();
  return {address, width, width * elements, std::shared_ptr<void>(nullptr, [this, address](void*) {
            free_buffers_.push_back(address);
          })};
}

std::optional<Buffer> BufferPool::allocate_in_ring(int width, int64_t elements) {
  const int64_t bytes = align_up(std::max<int64_t>(width * elements, 1), Program::alignment);
  if (bytes > largest_in_ring()) {
    return std::nullopt;
  }
  for (int64_t address : {ring_head_, ring_.begin}) {
    for (const auto& [begin, end] : held_) {
      address = begin < address + bytes && address < end ? end : address;
    }
    if (address + bytes <= ring_.end) {
      ring_head_ = held_[address] = address + bytes;
      return Buffer{
          static_cast<uint32_t>(address), width, width * elements,
          std::shared_ptr<void>(nullptr, [this, address](void*) { held_.erase(address); })};
    }
  }
  return std::nullopt;
}

}  // namespace opsweep::sim
