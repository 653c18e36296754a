#include "reports/simulation_charts.h"

#include <nlohmann/json.hpp>

namespace opsweep {
namespace {

/// Joins it to the last one, if that has the same label and a page could not tell them apart.
void add_bar(Json& bars, Cycles start, Cycles end, size_t label, Cycles unseen_gap) {
  if (!bars.empty() && bars.back()[2] == label &&
      start - bars.back()[1].get<Cycles>() <= unseen_gap) {
    bars.back()[1] = end;
  } else {
    bars.push_back({start, end, label});
  }
}

int64_t bytes_in(const sim::SramUse& use) { return use.tiles + use.weights + use.activations; }

}  // namespace

Json describe_timeline(const NetworkRun& run) {
  const Cycles unseen_gap = run.cycles() / 20'000;
  Json names = Json::array();
  std::map<uint8_t, Json> tracks;
  Cycles origin = 0;
  for (const sim::Activity& job : run.jobs) {
    for (const auto& [name, unit] : job.units) {
      Json& track = tracks[unit.queue];
      if (track.is_null()) {
        track = {{"name", name}, {"spans", Json::array()}, {"waits", Json::array()}};
      }
      Cycles free_since = origin + job.launch_cycles;
      for (const sim::CommandSpan& span : unit.spans) {
        const Cycles start = origin + span.start;
        if (span.awaited != sim::Doing::busy && start - free_since > unseen_gap) {
          add_bar(track["waits"], free_since, start, static_cast<size_t>(span.awaited), unseen_gap);
        }
        free_since = origin + span.end;
        add_bar(track["spans"], start, free_since, names.size() + span.node, unseen_gap);
      }
    }
    for (const sim::NodeActivity& node : job.nodes) {
      names.push_back(node.name);
    }
    origin += job.cycles;
  }
  Json units = Json::array();
  for (auto& [queue, track] : tracks) {
    units.push_back(std::move(track));
  }
  return {{"names", names}, {"causes", sim::TimeSplit::names}, {"units", units}};
}

Json describe_sram_use(const NetworkRun& run) {
  const Cycles stretch = run.cycles() / 4000;
  std::vector<sim::SramUse> kept;
  Cycles origin = 0;
  for (const sim::Activity& job : run.jobs) {
    for (const sim::SramUse& own : job.sram_use) {
      sim::SramUse use = own;
      use.from += origin;
      const bool lasts = &own == &job.sram_use.back() || (&own + 1)->from - own.from > stretch;
      if (kept.empty() || lasts || use.from - kept.back().from > stretch) {
        kept.push_back(use);
      } else if (bytes_in(use) > bytes_in(kept.back())) {
        use.from = kept.back().from;
        kept.back() = use;
      }
    }
    origin += job.cycles;
  }
  Json series = Json::array();
  for (const sim::SramUse& use : kept) {
    series.push_back({use.from, use.tiles, use.weights, use.activations});
  }
  return series;
}

}  // namespace opsweep
