#include "reports/trace.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/json.h"

namespace opsweep {

std::string perfetto_trace(std::span<const sim::Activity> jobs, const sim::Ratings& ratings,
                           const std::string& device) {
  // A large network has 100,000 commands, so the events are written as text.
  std::string text = fmt::format(
      R"({{"displayTimeUnit":"ns","traceEvents":[{{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
      to_text(device));
  const auto name_track = [&](int track, const std::string& name) {
    text += fmt::format(
        ",\n"
        R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
        track, to_text(name));
  };
  // Whole nanoseconds, so that rounding cannot make neighbours overlap.
  const auto nanoseconds = [&](Cycles cycles) {
    return std::llround(static_cast<double>(cycles) * 1000 / ratings.clock_mhz);
  };
  const auto add_slice = [&](int track, const std::string& quoted_name, Cycles start, Cycles end,
                             int64_t dram_bytes) {
    text += fmt::format(
        ",\n"
        R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{:.3f},"dur":{:.3f},"args":{{"cycles":{},"dram_bytes":{}}}}})",
        track, quoted_name, static_cast<double>(nanoseconds(start)) / 1000,
        static_cast<double>(nanoseconds(end) - nanoseconds(start)) / 1000, end - start, dram_bytes);
  };
  constexpr int node_track = 2;
  const auto track_of = [](const sim::UnitActivity& unit) { return node_track + 1 + unit.queue; };
  name_track(node_track, "nodes");
  Cycles origin = 0;
  for (const sim::Activity& job : jobs) {
    std::vector<std::string> names;
    if (job.launch_cycles > 0) {
      add_slice(node_track, to_text("(launch)"), origin, origin + job.launch_cycles, 0);
    }
    Cycles start = origin + job.launch_cycles;
    for (const sim::NodeActivity& node : job.nodes) {
      names.push_back(to_text(node.name));
      if (node.cycles > 0) {
        add_slice(node_track, names.back(), start, start + node.cycles, node.dram_bytes);
      }
      start += node.cycles;
    }
    for (const auto& [name, unit] : job.units) {
      if (&job == jobs.data()) {
        name_track(track_of(unit), name);
      }
      for (const sim::CommandSpan& span : unit.spans) {
        add_slice(track_of(unit), names.at(span.node), origin + span.start, origin + span.end,
                  span.dram_bytes);
      }
    }
    origin += job.cycles;
  }
  return text + "]}\n";
}

}  // namespace opsweep
