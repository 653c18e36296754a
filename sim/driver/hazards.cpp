#include "sim/driver/hazards.h"

#include <algorithm>

namespace opsweep::sim {
namespace {

void raise_to(Progress& after, const Progress& other) {
  for (size_t queue = 0; queue < max_queues; ++queue) {
    after[queue] = std::max(after[queue], other[queue]);
  }
}

}  // namespace

Hazards::Uses::iterator Hazards::cut_at(int64_t address) {
  const auto next = uses_.upper_bound(address);
  const auto holder = std::prev(next);
  return holder->first == address ? holder : uses_.emplace_hint(next, address, holder->second);
}

void Hazards::read(Range range, uint8_t queue, uint32_t number, Progress& after) {
  const auto end = cut_at(range.end);
  for (auto use = cut_at(range.begin); use != end; ++use) {
    raise_to(after, use->second.written);
    use->second.touched[queue] = number;
  }
}

void Hazards::write(Range range, uint8_t queue, uint32_t number, Progress& after) {
  if (range.begin == range.end) {
    return;
  }
  const auto end = cut_at(range.end);
  const auto first = cut_at(range.begin);
  for (auto use = first; use != end; ++use) {
    raise_to(after, use->second.touched);
  }
  uses_.erase(std::next(first), end);
  first->second = {};
  first->second.written[queue] = number;
  first->second.touched[queue] = number;
}

}  // namespace opsweep::sim
