#include "sim/driver/accounting.h"

#include <algorithm>
#include <array>

namespace opsweep::sim {
namespace {

class Accountant {
 public:
  Accountant(Activity& activity, const Listing& listing, const Schedule& schedule)
      : activity_(activity), listing_(listing), schedule_(schedule), spans_(listing.steps.size()) {
    for (const Command& command : schedule.commands) {
      queues_[command.descriptor.queue].commands.push_back(&command);
    }
    // A unit runs its queue in order, which tells whose command each of its spans is.
    for (auto& [name, unit] : activity.units) {
      Queue& queue = queues_.at(unit.queue);
      queue.name = name;
      queue.spans = unit.spans;
      for (size_t i = 0; i < unit.spans.size(); ++i) {
        CommandSpan& span = unit.spans[i];
        const uint32_t step = queue.commands.at(i)->step;
        spans_[step] = &span;
        span.node = listing.steps[step].node;
        NodeActivity& node = activity.nodes[span.node];
        node.dram_bytes += span.dram_bytes;
        node.sram_bytes += span.sram_bytes;
        node.busy_cycles[name] += span.end - span.start;
      }
    }
  }

  void split_units_time() {
    for (auto& [name, unit] : activity_.units) {
      Cycles free_since = 0;
      for (size_t i = 0; i < unit.spans.size(); ++i) {
        CommandSpan& span = unit.spans[i];
        span.awaited = cause_of_wait(*queues_[unit.queue].commands[i], span.start);
        unit.time[span.awaited] += span.start - free_since;
        unit.time[Doing::bus] += span.bus_wait;
        unit.time[Doing::sram] += span.sram_wait;
        unit.time[Doing::busy] += span.end - span.start - span.bus_wait - span.sram_wait;
        free_since = span.end;
      }
    }
  }

  /// Nodes overlap, so each moment goes to one command: a computation if any is running, and
  /// otherwise the transfer that the compute units are waiting for.
  void share_time_among_nodes() {
    std::vector<uint8_t> precedence;
    for (uint8_t queue = store_queue + 1; queue < prefetch_queue; ++queue) {
      precedence.push_back(queue);
    }
    precedence.insert(precedence.end(), {load_queue, store_queue, prefetch_queue});
    std::array<size_t, max_queues> next{};
    for (Cycles time = 0; time < activity_.cycles;) {
      Cycles until = activity_.cycles;
      uint32_t next_node = activity_.nodes.size() - 1;
      bool is_owned = false;
      for (const uint8_t queue : precedence) {
        const std::span<const CommandSpan> spans = queues_[queue].spans;
        while (next[queue] < spans.size() && spans[next[queue]].end <= time) {
          ++next[queue];
        }
        if (next[queue] == spans.size()) {
          continue;
        }
        const CommandSpan& span = spans[next[queue]];
        if (span.start <= time) {
          until = std::min(until, span.end);
          charge(span, queue, until - time);
          is_owned = true;
          break;
        }
        if (span.start < until) {
          until = span.start;
          next_node = span.node;
        }
      }
      if (!is_owned) {
        charge(next_node, Doing::bus, "dram", until - time);  // for descriptors
      }
      time = until;
    }
  }

  void trace_occupancy() {
    struct Change {
      Cycles time;
      int64_t SramUse::* kind;
      int64_t bytes;
    };
    std::vector<Change> changes;
    const auto add = [&](Life life, int64_t SramUse::* kind, int64_t bytes) {
      const CommandSpan* first = spans_[schedule_.order[life.first]];
      const CommandSpan* last = spans_[schedule_.order[life.last]];
      if (first != nullptr && last != nullptr && first->start < last->end) {
        changes.push_back({first->start, kind, bytes});
        changes.push_back({last->end, kind, -bytes});
      }
    };
    const std::vector<Life> lives = lives_of_buffers(listing_, schedule_.order);
    for (size_t i = 0; i < lives.size(); ++i) {
      if (const BufferSize& buffer = listing_.buffers[i]; lives[i].is_used()) {
        add(lives[i], buffer.holds_constants ? &SramUse::weights : &SramUse::tiles, buffer.bytes);
      }
    }
    for (const Stay& stay : schedule_.layout.regions) {
      if (stay.address) {
        add(stay.life, &SramUse::activations, stay.bytes);
      }
    }
    std::ranges::sort(changes, {}, &Change::time);
    SramUse use;
    for (size_t i = 0; i < changes.size(); ++i) {
      use.from = changes[i].time;
      use.*changes[i].kind += changes[i].bytes;
      if (i + 1 == changes.size() || changes[i + 1].time > use.from) {
        activity_.sram_use.push_back(use);
      }
    }
  }

 private:
  struct Queue {
    std::string name;
    std::vector<const Command*> commands;
    std::span<const CommandSpan> spans;
  };

  /// The dependency that ended last. If all had ended earlier, its descriptor was still to come.
  Doing cause_of_wait(const Command& command, Cycles start) const {
    Doing cause = Doing::bus;
    Cycles latest = start - 2;  // spans are rounded to whole cycles
    for (size_t queue = 0; queue < max_queues; ++queue) {
      const uint32_t awaited = command.descriptor.after[queue];
      if (awaited == 0 || queues_[queue].spans[awaited - 1].end <= latest) {
        continue;
      }
      latest = queues_[queue].spans[awaited - 1].end;
      if ((command.data_queues & (1U << queue)) == 0) {
        cause = Doing::buffer;
      } else {
        cause = queue == prefetch_queue ? Doing::weights : Doing::inputs;
      }
    }
    return cause;
  }

  void charge(uint32_t index, Doing doing, const std::string& resource, Cycles cycles) {
    if (cycles > 0) {
      NodeActivity& node = activity_.nodes[index];
      node.cycles += cycles;
      node.time[doing] += cycles;
      node.held_by[resource] += cycles;
    }
  }

  void charge(const CommandSpan& span, uint8_t queue, Cycles cycles) {
    const auto part = [&](Cycles wait) {
      const double share = static_cast<double>(wait) / static_cast<double>(span.end - span.start);
      return static_cast<Cycles>(share * static_cast<double>(cycles));
    };
    const Cycles for_sram = part(span.sram_wait);
    const Cycles for_bus = part(span.bus_wait);
    const Cycles own = cycles - for_sram - for_bus;
    charge(span.node, Doing::sram, "sram", for_sram);
    charge(span.node, Doing::bus, "dram", for_bus);
    const std::string memory = span.dram_bytes > 0 ? "dram" : "sram";
    switch (queue) {
      case prefetch_queue:
        return charge(span.node, Doing::weights, memory, own);
      case load_queue:
        return charge(span.node, Doing::inputs, memory, own);
      case store_queue:
        return charge(span.node, Doing::buffer, memory, own);
      default:
        return charge(span.node, Doing::busy, queues_[queue].name, own);
    }
  }

  Activity& activity_;
  const Listing& listing_;
  const Schedule& schedule_;
  std::array<Queue, max_queues> queues_;
  /// By step.
  std::vector<const CommandSpan*> spans_;
};

}  // namespace

void account_for(Activity& activity, const Listing& listing, const Schedule& schedule) {
  Accountant accountant(activity, listing, schedule);
  accountant.split_units_time();
  if (!activity.nodes.empty()) {
    accountant.share_time_among_nodes();
  }
  accountant.trace_occupancy();
}

}  // namespace opsweep::sim
