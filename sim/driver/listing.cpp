#include "sim/driver/listing.h"

#include <algorithm>
#include <numeric>

namespace opsweep::sim {

uint32_t region_at(const std::vector<Region>& regions, int64_t address) {
  const auto next = std::ranges::upper_bound(
      regions, address, {}, [](const Region& region) { return region.range.begin; });
  return std::max<ptrdiff_t>(next - regions.begin(), 1) - 1;
}

int64_t Listing::largest_buffer(bool holds_constants) const {
  int64_t largest = 0;
  for (const BufferSize& buffer : buffers) {
    largest = std::max(largest, buffer.holds_constants == holds_constants ? buffer.bytes : 0);
  }
  return align_up(largest, sram_alignment);
}

int64_t Listing::usual_tile_buffers() const {
  // Two tiles' worth of an input, a second operand, a result, and that result after a table.
  constexpr int64_t double_buffered = 8;
  return std::min<int64_t>(double_buffered,
                           std::ranges::count(buffers, false, &BufferSize::holds_constants) - 1);
}

int64_t Listing::tile_space() const { return usual_tile_buffers() * largest_buffer(false); }

void drop_unread_stores(Listing& listing) {
  std::vector<bool> is_read(listing.regions.size());
  for (const Step& step : listing.steps) {
    for (const Touch& touched : step.touches) {
      is_read[touched.region] = is_read[touched.region] || !touched.writes;
    }
  }
  std::erase_if(listing.steps, [&](const Step& step) {
    if (step.descriptor.queue != store_queue) {
      return false;
    }
    const uint32_t region = step.touches[0].region;
    return listing.regions[region].movable && !is_read[region];
  });
}

Order serial_order(const Listing& listing) {
  Order order(listing.steps.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<Life> lives_of_buffers(const Listing& listing, const Order& order) {
  std::vector<Life> lives(listing.buffers.size());
  for (size_t place = 0; place < order.size(); ++place) {
    const Step& step = listing.steps[order[place]];
    lives[step.written].include(place);
    for (const uint32_t buffer : step.reads) {
      lives[buffer].include(place);
    }
  }
  lives[0] = {};
  return lives;
}

}  // namespace opsweep::sim
