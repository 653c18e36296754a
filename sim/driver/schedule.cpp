#include "sim/driver/schedule.h"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/driver/hazards.h"

namespace opsweep::sim {
namespace {

class Linker {
 public:
  Linker(const Listing& listing, const Layout& layout) : listing_(listing), layout_(layout) {}

  /// Steps must come in the order that the layout was made for.
  Command link(uint32_t index) {
    const Step& step = listing_.steps[index];
    Command command{step.descriptor, index};
    queue_ = step.descriptor.queue;
    ++emitted_[queue_];
    after_reads_ = {};
    after_writes_ = {};
    for (const uint32_t buffer : step.reads) {
      touch(sram_, layout_.buffers[buffer].range(), false);
    }
    if (step.written != 0) {
      touch(sram_, layout_.buffers[step.written].range(), true);
    }
    if (step.is_transfer()) {
      link_transfer(step, command.descriptor);
    } else {
      link_computation(step, command.descriptor);
    }
    // A queue is in order already.
    after_reads_[queue_] = 0;
    after_writes_[queue_] = 0;
    for (size_t queue = 0; queue < max_queues; ++queue) {
      command.descriptor.after[queue] = std::max(after_reads_[queue], after_writes_[queue]);
      command.data_queues |= after_reads_[queue] >= after_writes_[queue] ? 1U << queue : 0U;
    }
    return command;
  }

 private:
  void touch(Hazards& memory, Range range, bool writes) {
    if (writes) {
      memory.write(range, queue_, emitted_[queue_], after_writes_);
    } else {
      memory.read(range, queue_, emitted_[queue_], after_reads_);
    }
  }

  uint32_t address_of(uint32_t buffer) const { return layout_.buffers[buffer].address.value_or(0); }

  void link_computation(const Step& step, Descriptor& descriptor) {
    for (uint32_t words = step.buffer_words; words != 0; words &= words - 1) {
      std::byte* field = &descriptor.body[std::countr_zero(words) * sizeof(uint32_t)];
      uint32_t buffer = 0;
      std::memcpy(&buffer, field, sizeof buffer);
      const uint32_t address = address_of(buffer);
      std::memcpy(field, &address, sizeof address);
    }
    for (const Touch& touched : step.touches) {
      touch(dram_, touched.range, touched.writes);
    }
  }

  void link_transfer(const Step& step, Descriptor& descriptor) {
    const Touch& touched = step.touches[0];
    auto transfer = descriptor.as<Transfer>();
    transfer.sram_address += address_of(touched.writes ? step.reads[0] : step.written);
    if (const Stay& stay = layout_.regions[touched.region]; stay.address) {
      const Range place = stay.range();
      const int64_t offset = touched.range.begin - listing_.regions[touched.region].range.begin;
      const int64_t begin = place.begin + offset % stay.bytes;
      const int64_t end = begin + touched.range.size();
      transfer.dram_address += sram_window + begin - touched.range.begin;
      touch(sram_, {begin, std::min(end, place.end)}, touched.writes);
      if (end > place.end) {
        transfer.wrap_address = place.end;
        transfer.wrap_bytes = stay.bytes;
        touch(sram_, {place.begin, end - stay.bytes}, touched.writes);
      }
    } else if (!listing_.regions[touched.region].constant) {
      touch(dram_, touched.range, touched.writes);
    }
    descriptor.body = Descriptor::of(transfer).body;
  }

  const Listing& listing_;
  const Layout& layout_;
  Hazards sram_;
  Hazards dram_;
  Progress emitted_{};
  /// Of the step that is being linked.
  uint8_t queue_ = 0;
  Progress after_reads_{};
  Progress after_writes_{};
};

std::vector<Command> with_early_prefetches(const std::vector<Command>& serial) {
  // For each prefetch, how many of the commands in serial order must be in the list before it.
  std::vector<size_t> ranks;
  std::array<std::vector<size_t>, max_queues> places;
  const std::vector<size_t>& prefetches = places[prefetch_queue];
  size_t earliest = 0;
  for (size_t i = 0; i < serial.size(); ++i) {
    const Descriptor& descriptor = serial[i].descriptor;
    if (descriptor.queue == prefetch_queue) {
      for (size_t queue = 0; queue < max_queues; ++queue) {
        if (descriptor.after[queue] > 0) {
          earliest = std::max(earliest, places[queue][descriptor.after[queue] - 1] + 1);
        }
      }
      if (prefetches.size() >= prefetch_depth) {
        earliest = std::max(earliest, prefetches[prefetches.size() - prefetch_depth] + 1);
      }
      ranks.push_back(earliest);
    }
    places[descriptor.queue].push_back(i);
  }
  std::vector<Command> list;
  list.reserve(serial.size());
  size_t listed = 0;
  for (size_t i = 0; i < serial.size(); ++i) {
    // One at a time, unless it is due, so that a burst of them does not delay the work behind it.
    for (bool first = true;
         listed < ranks.size() && ranks[listed] <= i && (first || prefetches[listed] <= i);
         first = false) {
      list.push_back(serial[prefetches[listed++]]);
    }
    if (serial[i].descriptor.queue != prefetch_queue) {
      list.push_back(serial[i]);
    }
  }
  return list;
}

}  // namespace

Schedule link(const Listing& listing, Order order, Layout layout) {
  Linker linker(listing, layout);
  std::vector<Command> serial;
  serial.reserve(order.size());
  for (const uint32_t step : order) {
    serial.push_back(linker.link(step));
  }
  return {with_early_prefetches(serial), std::move(order), std::move(layout)};
}

}  // namespace opsweep::sim
