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

Hazards::Uses::iterator Hazards::cut_at(int64_t address, Uses::iterator next) {
  const auto holder = std::prev(next);
  return holder->first == address ? holder : uses_.emplace_hint(next, address, holder->second);
}

std::pair<Hazards::Uses::iterator, Hazards::Uses::iterator> Hazards::cut_out(Range range) {
  const auto first = cut_at(range.begin, uses_.upper_bound(range.begin));
  const auto after_end =
      std::find_if(first, uses_.end(), [&](const auto& use) { return use.first > range.end; });
  return {first, cut_at(range.end, after_end)};
}

void Hazards::read(Range range, uint8_t queue, uint32_t number, Progress& after) {
  for (auto [use, end] = cut_out(range); use != end; ++use) {
    raise_to(after, use->second.written);
    use->second.touched[queue] = number;
  }
}

void Hazards::write(Range range, uint8_t queue, uint32_t number, Progress& after) {
  if (range.begin == range.end) {
    return;
  }
  const auto [first, end] = cut_out(range);
  for (auto use = first; use != end; ++use) {
    raise_to(after, use->second.touched);
  }
  uses_.erase(std::next(first), end);
  first->second = {};
  first->second.written[queue] = number;
  first->second.touched[queue] = number;
}

}  // namespace opsweep::sim
