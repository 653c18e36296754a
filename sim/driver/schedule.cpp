// A driver emits its steps as if they ran one after another and every array lay in DRAM. These
// passes, in this order, make a fast program of them: stores that nothing reads are dropped, arrays
// move into spare SRAM, each step learns which earlier ones it must wait for, and loads of
// constants move up the list as far as those waits allow.

#include "sim/driver/schedule.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

namespace opsweep::sim {
namespace {

/// A region's stay in SRAM.
struct Stay {
  int64_t bytes = 0;
  size_t first_step = SIZE_MAX;
  size_t last_step = 0;
  int64_t traffic = 0;
  std::optional<int64_t> address;

  /// The traffic that it saves, for each byte of room and each step that it holds that.
  double worth() const {
    return static_cast<double>(traffic) / static_cast<double>(bytes) /
           static_cast<double>(last_step - first_step + 1);
  }
};

bool is_transfer(const Step& step) { return is_dma_queue(step.descriptor.queue); }

/// A transfer's side that is not a tile buffer.
Range far_side(const Step& transfer) {
  return transfer.dram_reads.empty() ? transfer.dram_writes[0] : transfer.dram_reads[0];
}

std::vector<Stay> stays_of(const std::vector<Step>& steps, const std::vector<Region>& regions) {
  std::vector<Stay> stays(regions.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    if (is_transfer(steps[i])) {
      const size_t region = region_at(regions, far_side(steps[i]).begin);
      Stay& stay = stays[region];
      stay.bytes = regions[region].range.end - regions[region].range.begin;
      stay.first_step = std::min(stay.first_step, i);
      stay.last_step = i;
      stay.traffic += regions[region].movable ? steps[i].descriptor.as<Transfer>().bytes() : 0;
    }
  }
  return stays;
}

void end_at_first_reader(const std::vector<Step>& steps, const std::vector<Region>& regions,
                         std::vector<Stay>& stays) {
  std::vector<std::optional<uint32_t>> first_readers(regions.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    if (is_transfer(steps[i]) && !steps[i].dram_reads.empty()) {
      const size_t region = region_at(regions, far_side(steps[i]).begin);
      std::optional<uint32_t>& reader = first_readers[region];
      if (!reader && steps[i].node != steps[stays[region].first_step].node) {
        reader = steps[i].node;
      }
      if (reader == steps[i].node) {
        stays[region].last_step = i;
      }
    }
  }
}

/// The lowest address at which the stay meets none of those placed, which are in order of address.
int64_t first_fit(const Stay& stay, const std::vector<const Stay*>& placed, int64_t address) {
  for (const Stay* other : placed) {
    if (other->first_step <= stay.last_step && stay.first_step <= other->last_step &&
        other->address.value() < address + stay.bytes) {
      address = std::max(address, other->address.value() + other->bytes);
    }
  }
  return address;
}

/// The stays that have an address, filed by stretches of steps so that a long job is not quadratic.
class Placed {
 public:
  void add(const Stay& stay) {
    stretches_.resize(std::max(stretches_.size(), stay.last_step / steps_in_stretch + 1));
    for (size_t i = stay.first_step / steps_in_stretch; i <= stay.last_step / steps_in_stretch;
         ++i) {
      stretches_[i].push_back(&stay);
    }
  }

  /// All that could meet this one, in order of address.
  std::vector<const Stay*> near(const Stay& stay) const {
    std::vector<const Stay*> found;
    const size_t end = std::min(stretches_.size(), stay.last_step / steps_in_stretch + 1);
    for (size_t i = stay.first_step / steps_in_stretch; i < end; ++i) {
      found.insert(found.end(), stretches_[i].begin(), stretches_[i].end());
    }
    std::ranges::sort(found, {}, &Stay::address);
    return found;
  }

 private:
  static constexpr size_t steps_in_stretch = 128;
  std::vector<std::vector<const Stay*>> stretches_;
};

void place(std::vector<Stay>& stays, Range space) {
  std::vector<Stay*> candidates;
  for (Stay& stay : stays) {
    if (stay.traffic > 0) {
      candidates.push_back(&stay);
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Stay::worth);
  Placed placed;
  for (Stay* stay : candidates) {
    if (const int64_t address = first_fit(*stay, placed.near(*stay), space.begin);
        address + stay->bytes <= space.end) {
      stay->address = address;
      placed.add(*stay);
    }
  }
}

void redirect(Step& step, int64_t offset) {
  auto transfer = step.descriptor.as<Transfer>();
  transfer.dram_address += sram_window + offset;
  step.descriptor.body = Descriptor::of(transfer).body;
  const Range range = far_side(step);
  const Range moved{range.begin + offset, range.end + offset};
  if (step.dram_reads.empty()) {
    step.sram_writes.push_back(moved);
  } else {
    step.sram_reads.push_back(moved);
  }
  step.dram_reads.clear();
  step.dram_writes.clear();
}

}  // namespace

const Fault early_release(
    "A tensor's place in SRAM is free again after the first node that reads it.",
    {.reach = Reach::graph});

size_t region_at(const std::vector<Region>& regions, int64_t address) {
  const auto next = std::ranges::upper_bound(
      regions, address, {}, [](const Region& region) { return region.range.begin; });
  return std::max<ptrdiff_t>(next - regions.begin(), 1) - 1;
}

void drop_unread_stores(std::vector<Step>& steps, const std::vector<Region>& regions) {
  std::vector<bool> is_read(regions.size());
  for (const Step& step : steps) {
    for (const Range range : step.dram_reads) {
      is_read[region_at(regions, range.begin)] = true;
    }
  }
  std::erase_if(steps, [&](const Step& step) {
    if (step.descriptor.queue != store_queue) {
      return false;
    }
    const size_t region = region_at(regions, far_side(step).begin);
    return regions[region].movable && !is_read[region];
  });
}

void keep_in_sram(std::vector<Step>& steps, const std::vector<Region>& regions, Range space,
                  const ActiveFault& fault) {
  std::vector<Stay> stays = stays_of(steps, regions);
  fault.inject(early_release, [&] { end_at_first_reader(steps, regions, stays); });
  place(stays, space);
  for (Step& step : steps) {
    if (is_transfer(step)) {
      const size_t region = region_at(regions, far_side(step).begin);
      if (const std::optional<int64_t> address = stays[region].address) {
        redirect(step, *address - regions[region].range.begin);
      }
    }
  }
}

void derive_dependencies(std::vector<Step>& steps) {
  Progress emitted{};
  Hazards sram;
  Hazards dram;
  for (Step& step : steps) {
    const uint8_t queue = step.descriptor.queue;
    const uint32_t number = ++emitted[queue];
    Progress& after = step.descriptor.after;
    const auto touch = [&](Hazards& memory, const auto& reads, const auto& writes) {
      for (const Range range : reads) {
        memory.read(range, queue, number, after);
      }
      for (const Range range : writes) {
        memory.write(range, queue, number, after);
      }
    };
    touch(sram, step.sram_reads, step.sram_writes);
    touch(dram, step.dram_reads, step.dram_writes);
    after[queue] = 0;  // a queue is in order already
  }
}

std::vector<Descriptor> list_with_early_prefetches(const std::vector<Step>& steps) {
  // A step's rank is twice its serial position, and an odd rank lies between two steps.
  std::vector<size_t> ranks(steps.size());
  std::array<std::vector<size_t>, max_queues> positions;
  size_t earliest = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Descriptor& descriptor = steps[i].descriptor;
    ranks[i] = 2 * i;
    if (descriptor.queue == prefetch_queue) {
      for (size_t queue = 0; queue < max_queues; ++queue) {
        if (descriptor.after[queue] > 0) {
          earliest = std::max(earliest, 2 * positions[queue][descriptor.after[queue] - 1] + 1);
        }
      }
      // A full queue would hold up the descriptors behind it.
      if (const auto& before = positions[prefetch_queue]; before.size() >= queue_depth / 2) {
        earliest = std::max(earliest, 2 * before[before.size() - queue_depth / 2] + 1);
      }
      ranks[i] = earliest;
    }
    positions[descriptor.queue].push_back(i);
  }
  std::vector<size_t> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return ranks[i]; });
  std::vector<Descriptor> list;
  list.reserve(order.size());
  for (const size_t i : order) {
    list.push_back(steps[i].descriptor);
  }
  return list;
}

}  // namespace opsweep::sim
