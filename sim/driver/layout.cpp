// SRAM has no fixed shares. The tiles' equal buffers go to its bottom. Above them each load of
// constants gets a place that is free while the load before it is in use, which double-buffers the
// weights. Arrays then fill it from the top. Last, each load of constants moves to the place that
// has been free the longest, so that whatever room is left deepens the prefetch.

#include "sim/driver/layout.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

namespace opsweep::sim {

const Fault early_release(
    "A tensor's place in SRAM is free again after the first node that reads it.",
    {.reach = Reach::graph});
const Fault short_rolling_buffer(
    "A rolling buffer is only as long as its largest transfer, so rows go before their last "
    "reader.",
    {.reach = Reach::graph});

namespace {

/// A copy of a stay's place and life, which sorts and scans faster than a pointer to it.
struct Neighbour {
  Range range;
  Life life;
};
using Neighbours = std::vector<Neighbour>;

bool meet(Life a, Life b) { return a.first <= b.last && b.first <= a.last; }

/// The stays that have an address, filed by stretches of steps so that a long job is not quadratic.
class Placed {
 public:
  explicit Placed(size_t steps) : stretches_(steps / steps_in_stretch + 1) {}

  void add(const Stay& stay) {
    const size_t first = stay.life.first / steps_in_stretch;
    for (size_t i = first; i <= stay.life.last / steps_in_stretch; ++i) {
      (i == first ? stretches_[i].beginning : stretches_[i].continuing).push_back(&stay);
    }
  }

  /// All others that meet a life that `own` might have, in order of address. It lasts until the
  /// next call.
  const Neighbours& near(const Stay& own, Life life) {
    found_.clear();
    const auto add_meeting = [&](const std::vector<const Stay*>& stays) {
      for (const Stay* stay : stays) {
        if (stay != &own && meet(stay->life, life)) {
          found_.push_back({stay->range(), stay->life});
        }
      }
    };
    add_meeting(stretches_[life.first / steps_in_stretch].continuing);
    for (size_t i = life.first / steps_in_stretch; i <= life.last / steps_in_stretch; ++i) {
      add_meeting(stretches_[i].beginning);
    }
    std::ranges::sort(found_, {}, [](const Neighbour& other) { return other.range.begin; });
    return found_;
  }

 private:
  struct Stretch {
    std::vector<const Stay*> beginning;
    std::vector<const Stay*> continuing;
  };

  static constexpr size_t steps_in_stretch = 128;
  std::vector<Stretch> stretches_;
  Neighbours found_;
};

enum class End { bottom, top };

/// The address nearest one end of `space` at which so many bytes are free throughout a life.
std::optional<int64_t> find_gap(const Neighbours& others, Life life, int64_t bytes, Range space,
                                End end) {
  std::optional<int64_t> highest;
  int64_t free_from = space.begin;
  for (const auto& [taken, other_life] : others) {
    if (!meet(other_life, life)) {
      continue;
    }
    if (taken.begin - free_from >= bytes) {
      if (end == End::bottom) {
        return free_from;
      }
      highest = taken.begin - bytes;
    }
    free_from = std::max(free_from, taken.end);
  }
  if (space.end - free_from >= bytes) {
    return end == End::bottom ? free_from : space.end - bytes;
  }
  return highest;
}

Range hull(Range a, Range b) { return {std::min(a.begin, b.begin), std::max(a.end, b.end)}; }

class Planner {
 public:
  Planner(const Listing& listing, const Order& order, int64_t sram_bytes, const ActiveFault& fault)
      : listing_(listing),
        order_(order),
        fault_(fault),
        space_{0, sram_bytes},
        placed_(order.size()) {
    const std::vector<Life> lives = lives_of_buffers(listing, order);
    for (size_t i = 0; i < lives.size(); ++i) {
      layout_.buffers.push_back({lives[i], align_up(listing.buffers[i].bytes, sram_alignment)});
    }
    for (size_t i = 0; i < lives.size(); ++i) {
      if (lives[i].is_used()) {
        (listing.buffers[i].holds_constants ? constants_ : tiles_).push_back(&layout_.buffers[i]);
      }
    }
    for (std::vector<Stay*>* stays : {&constants_, &tiles_}) {
      std::ranges::stable_sort(*stays, {}, [](const Stay* stay) { return stay->life.first; });
    }
  }

  std::optional<Layout> plan() && {
    if (!place_tiles() || !place_constants()) {
      return std::nullopt;
    }
    place_arrays();
    deepen_prefetch();
    return std::move(layout_);
  }

 private:
  const Step& step_at(size_t place) const { return listing_.steps[order_[place]]; }

  /// A tile takes the buffer that has been free the longest, so that its load need not wait for the
  /// work on the tile before it.
  bool place_tiles() {
    const int64_t bytes = listing_.largest_buffer(false);
    int64_t count = listing_.usual_tile_buffers();
    std::deque<int64_t> free(count);
    std::iota(free.begin(), free.end(), 0);
    std::vector<std::pair<size_t, int64_t>> taken_until;
    for (Stay* tile : tiles_) {
      while (!taken_until.empty() && taken_until.front().first < tile->life.first) {
        free.push_back(taken_until.front().second);
        taken_until.erase(taken_until.begin());
      }
      if (free.empty()) {
        free.push_back(count++);
      }
      const std::pair taken{tile->life.last, free.front()};
      free.pop_front();
      taken_until.insert(std::ranges::upper_bound(taken_until, taken), taken);
      tile->address = taken.second * bytes;
      tile->bytes = bytes;
    }
    space_.begin = count * bytes;
    return space_.begin <= space_.end;
  }

  bool computes_between(size_t first, size_t end) const {
    while (first < end && step_at(first).is_transfer()) {
      ++first;
    }
    return first < end;
  }

  /// The constants that are loaded with no computation between them.
  struct Group {
    size_t first_place = 0;
    int64_t bytes = 0;
    std::vector<Stay*> stays;
  };

  std::vector<Group> groups_of_constants() {
    std::vector<Group> groups;
    for (Stay* constant : constants_) {
      needed_at_.push_back(constant->life.first);
      if (groups.empty() || computes_between(groups.back().first_place, needed_at_.back())) {
        groups.push_back({needed_at_.back()});
      }
      groups.back().bytes += constant->bytes;
      groups.back().stays.push_back(constant);
    }
    return groups;
  }

  bool try_constant(Stay& constant, size_t first_place, int64_t lowest) {
    const Life life{first_place, constant.life.last};
    const std::optional<int64_t> gap = find_gap(placed_.near(constant, life), life, constant.bytes,
                                                {lowest, space_.end}, End::bottom);
    if (gap) {
      constant = {life, constant.bytes, gap};
      placed_.add(constant);
    }
    return gap.has_value();
  }

  /// A group that is not at the bottom leaves room there for the next one. Otherwise it could come
  /// to lie in the middle, with too little on either side.
  bool place_constants() {
    const std::vector<Group> groups = groups_of_constants();
    bool bottom_is_taken = false;
    for (size_t i = 0; i < groups.size(); ++i) {
      const size_t early = i == 0 ? 0 : groups[i - 1].first_place;
      const int64_t for_next = bottom_is_taken && i + 1 < groups.size() ? groups[i + 1].bytes : 0;
      for (Stay* constant : groups[i].stays) {
        if (!try_constant(*constant, early, space_.begin + for_next) &&
            !try_constant(*constant, early, space_.begin) &&
            !try_constant(*constant, constant->life.first, space_.begin)) {
          return false;
        }
      }
      bottom_is_taken = groups[i].stays.front()->address == space_.begin;
    }
    return true;
  }

  /// Gives each movable region its life and the bytes that it needs, and returns its traffic. A
  /// write must not wrap onto anything that has been written and is still to be read.
  std::vector<int64_t> measure_arrays() {
    constexpr Range nothing{INT64_MAX, INT64_MIN};
    const auto movable_touch = [&](size_t place) {
      const Step& step = step_at(place);
      const bool moves = step.is_transfer() && listing_.regions[step.touches[0].region].movable;
      return moves ? step.touches.data() : nullptr;
    };
    std::vector<Range> to_be_read(order_.size());
    std::vector<Range> so_far(listing_.regions.size(), nothing);
    for (size_t place = order_.size(); place-- > 0;) {
      if (const Touch* touched = movable_touch(place)) {
        Range& reads = so_far[touched->region];
        reads = touched->writes ? reads : hull(reads, touched->range);
        to_be_read[place] = reads;
      }
    }
    std::ranges::fill(so_far, nothing);
    layout_.regions.resize(listing_.regions.size());
    std::vector<int64_t> traffic(listing_.regions.size());
    const bool keeps_rows = fault_.either(short_rolling_buffer, true, false);
    for (size_t place = 0; place < order_.size(); ++place) {
      if (const Touch* touched = movable_touch(place)) {
        Range& written = so_far[touched->region];
        written = touched->writes ? hull(written, touched->range) : written;
        const Range live{std::max(written.begin, to_be_read[place].begin),
                         std::min(written.end, to_be_read[place].end)};
        const Range window =
            keeps_rows && live.begin < live.end ? hull(live, touched->range) : touched->range;
        Stay& stay = layout_.regions[touched->region];
        stay.life.include(place);
        stay.bytes = std::max(stay.bytes, align_up(window.size(), sram_alignment));
        traffic[touched->region] += step_at(place).work.dram_bytes;
      }
    }
    return traffic;
  }

  void end_at_first_readers() {
    std::vector<std::optional<uint32_t>> first_readers(listing_.regions.size());
    for (size_t place = 0; place < order_.size(); ++place) {
      const Step& step = step_at(place);
      if (step.descriptor.queue != load_queue) {
        continue;
      }
      Life& life = layout_.regions[step.touches[0].region].life;
      std::optional<uint32_t>& reader = first_readers[step.touches[0].region];
      if (!reader && life.is_used() && step.node != step_at(life.first).node) {
        reader = step.node;
      }
      if (reader == step.node) {
        life.last = place;
      }
    }
  }

  void place_arrays() {
    const std::vector<int64_t> traffic = measure_arrays();
    fault_.inject(early_release, [&] { end_at_first_readers(); });
    // Time is counted in work, since a step may be any length.
    std::vector<double> cycles_before{0};
    for (size_t place = 0; place < order_.size(); ++place) {
      const Step& step = step_at(place);
      const Cycles cycles = step.is_transfer() ? 1 : step.work.cycles;
      cycles_before.push_back(cycles_before.back() + static_cast<double>(cycles));
    }
    std::vector<std::pair<double, Stay*>> by_worth;
    for (size_t i = 0; i < traffic.size(); ++i) {
      if (Stay& stay = layout_.regions[i]; traffic[i] > 0) {
        const double time = cycles_before[stay.life.last + 1] - cycles_before[stay.life.first];
        by_worth.emplace_back(
            static_cast<double>(traffic[i]) / static_cast<double>(stay.bytes) / time, &stay);
      }
    }
    std::ranges::stable_sort(by_worth, std::greater(), &std::pair<double, Stay*>::first);
    for (const auto& [worth, stay] : by_worth) {
      stay->address =
          find_gap(placed_.near(*stay, stay->life), stay->life, stay->bytes, space_, End::top);
      if (stay->address) {
        placed_.add(*stay);
      }
    }
  }

  /// The loads run in order, and only so many can wait in their queue, so none gains by a place
  /// that is free before `earliest`.
  void deepen_prefetch() {
    size_t earliest = 0;
    for (size_t i = 0; i < constants_.size(); ++i) {
      Stay& constant = *constants_[i];
      earliest = std::max(earliest, i < prefetch_depth ? 0 : needed_at_[i - prefetch_depth]);
      if (earliest < constant.life.first) {
        const Neighbours& others = placed_.near(constant, {earliest, constant.life.last});
        for (size_t trial = earliest; earliest < constant.life.first;
             trial = std::midpoint(earliest, constant.life.first)) {
          const Life longer{trial, constant.life.last};
          if (const auto gap = find_gap(others, longer, constant.bytes, space_, End::bottom)) {
            constant = {longer, constant.bytes, gap};
          } else {
            earliest = trial + 1;
          }
        }
      }
    }
  }

  const Listing& listing_;
  const Order& order_;
  const ActiveFault& fault_;
  /// What the tiles' buffers leave.
  Range space_;
  Placed placed_;
  Layout layout_;
  /// In the order of their first use.
  std::vector<Stay*> tiles_;
  std::vector<Stay*> constants_;
  /// For each of the constants, the place at which the driver loaded it.
  std::vector<size_t> needed_at_;
};

}  // namespace

std::optional<Layout> lay_out(const Listing& listing, const Order& order, int64_t sram_bytes,
                              const ActiveFault& fault) {
  return Planner(listing, order, sram_bytes, fault).plan();
}

}  // namespace opsweep::sim
