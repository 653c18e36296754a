#include "devices/plugin/job_activity.h"

#include <algorithm>

#include "core/error.h"
#include "sim/descriptor.h"

namespace opsweep {
namespace {

void check_event(const opsweep_event& event, const opsweep_job& job, size_t units) {
  if (event.unit >= units || event.node >= job.node_count) {
    throw Error("the plugin traced unit {} of {} on node {} of {}, counting from 0", event.unit,
                units, event.node, job.node_count);
  }
  if (event.start < 0 || event.end < event.start || event.end > job.cycles ||
      event.dram_bytes < 0) {
    throw Error("the plugin traced cycles {} to {} and {} bytes, in a job of {} cycles",
                event.start, event.end, event.dram_bytes, job.cycles);
  }
}

/// Each node gets the time from the end of those before it to its own, and the last any that is
/// left.
void share_cycles(sim::Activity& activity, const std::vector<Cycles>& ends) {
  Cycles reached = 0;
  for (size_t i = 0; i < ends.size(); ++i) {
    activity.nodes[i].cycles = std::max(ends[i], reached) - reached;
    reached += activity.nodes[i].cycles;
  }
  activity.nodes.back().cycles += activity.cycles - reached;
}

}  // namespace

sim::Activity activity_of(const opsweep_job& job, std::vector<opsweep_event> events,
                          std::span<const std::string> units) {
  if (job.cycles < 0) {
    throw Error("the plugin says that a job took {} cycles", job.cycles);
  }
  sim::Activity activity{.cycles = job.cycles};
  for (size_t i = 0; i < units.size(); ++i) {
    // Beyond our own queues, so that none is taken for one of our DMA engines.
    activity.units[units[i]].queue = sim::max_queues + i;
  }
  for (const opsweep_node& node : std::span(job.nodes, job.node_count)) {
    if (events.empty() && !activity.nodes.empty()) {
      activity.nodes[0].absorbed.emplace_back(node.name);
    } else {
      activity.nodes.push_back({.name = node.name});
    }
  }
  std::vector<Cycles> ends(activity.nodes.size());
  std::ranges::stable_sort(events, {}, &opsweep_event::start);
  for (const opsweep_event& event : events) {
    check_event(event, job, units.size());
    const Cycles cycles = event.end - event.start;
    sim::UnitActivity& unit = activity.units[units[event.unit]];
    ++unit.commands;
    unit.busy_cycles += cycles;
    unit.spans.push_back(
        {event.start, event.end, event.dram_bytes, static_cast<uint32_t>(event.node)});
    sim::NodeActivity& node = activity.nodes[event.node];
    node.busy_cycles[units[event.unit]] += cycles;
    node.dram_bytes += event.dram_bytes;
    activity.dram_bytes += event.dram_bytes;
    ends[event.node] = std::max(ends[event.node], event.end);
  }
  share_cycles(activity, ends);
  return activity;
}

}  // namespace opsweep
