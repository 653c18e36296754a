#include <algorithm>
#include <numeric>

#include <nlohmann/json.hpp>

#include "networks/inputs/user_options.h"
#include "networks/simulation.h"
#include "sim/descriptor.h"

namespace opsweep {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// The resource that took the most of a node's cycles: DRAM, SRAM or a compute unit. If all its
/// work hid behind that of others, or the device does not tell, the one that it kept busy the
/// longest.
std::string bound_of(const NodeResult& node, const NetworkRun& run) {
  if (!node.held_by.empty()) {
    return std::ranges::max_element(node.held_by, {}, [](auto& held) { return held.second; })
        ->first;
  }
  const double on_bus =
      static_cast<double>(node.effort.dram_bytes) / run.ratings.dram_bytes_per_cycle;
  std::string bound = node.effort.dram_bytes > 0 ? "dram" : "";
  double longest = on_bus;
  for (const auto& [unit, busy] : node.busy_cycles) {
    const bool transfers = sim::is_dma_queue(run.jobs.at(0).units.at(unit).queue);
    if (static_cast<double>(busy) > longest && !(transfers && node.effort.dram_bytes > 0)) {
      longest = static_cast<double>(busy);
      bound = transfers ? "sram" : unit;
    }
  }
  return bound;
}

Json utilisation(int64_t macs, Cycles cycles, const sim::Ratings& ratings) {
  if (macs == 0 || cycles == 0) {
    return {};
  }
  return static_cast<double>(macs) / static_cast<double>(cycles) / ratings.macs_per_cycle;
}

Json describe_time(const sim::TimeSplit& time) {
  Json parts = Json::object();
  for (size_t i = 0; i < time.cycles.size(); ++i) {
    parts[sim::TimeSplit::names.at(i)] = time.cycles.at(i);
  }
  return parts;
}

/// For each unit whose device tells, all the run's cycles.
Json describe_units(const NetworkRun& run) {
  std::map<std::pair<uint8_t, std::string>, sim::TimeSplit> by_queue;
  for (const sim::Activity& job : run.jobs) {
    for (const auto& [name, unit] : job.units) {
      by_queue[{unit.queue, name}] += unit.time;
    }
  }
  Json units = Json::object();
  for (const auto& [key, time] : by_queue) {
    if (const Cycles told = std::reduce(time.cycles.begin(), time.cycles.end()); told > 0) {
      Json& unit = units[key.second] = describe_time(time);
      unit["idle"] = run.cycles() - told;
    }
  }
  return units;
}

Json describe_energy(const NetworkRun& run) {
  if (!run.energy_costs) {
    return {};
  }
  const Energy energy = run.energy_costs->of(run.effort());
  return {{"macs", energy.macs}, {"sram", energy.sram}, {"dram", energy.dram}};
}

Json microjoules(const Effort& effort, const NetworkRun& run) {
  return run.energy_costs ? Json(run.energy_costs->of(effort).total()) : Json();
}

template <class Number>
Json unless_zero(Number value) {
  return value == 0 ? Json() : Json(value);
}

Json describe_node(const NodeResult& node, const NetworkRun& run) {
  const NodePlan& plan = node.plan;
  // A node may start before the one ahead of it ends, and so be charged less than it is busy.
  const auto products = node.busy_cycles.find(run.ratings.product_unit);
  const Cycles busy = products == node.busy_cycles.end() ? 0 : products->second;
  return {{"name", plan.name},
          {"op", plan.op},
          {"placed", placed_name(plan.placement)},
          {"reason", or_null(plan.reason)},
          {"subgraph", or_null(plan.subgraph)},
          {"type", or_null(plan.type)},
          {"cycles", node.cycles},
          {"macs", node.effort.macs},
          {"utilisation", utilisation(node.effort.macs, std::max(node.cycles, busy), run.ratings)},
          {"dram_bytes", node.effort.dram_bytes},
          {"sram_bytes", node.effort.sram_bytes},
          {"energy_uj", microjoules(node.effort, run)},
          {"time", describe_time(node.time)},
          {"bound", or_null(bound_of(node, run))},
          {"cosine", or_null(node.cosine)}};
}

Json describe_search(const std::optional<FoundOverrides>& found) {
  if (!found) {
    return {};
  }
  std::vector<std::string> nodes;
  std::ranges::transform(found->overrides, std::back_inserter(nodes), as_argument);
  return {{"goal", found->goal},
          {"cosine", found->cosine},
          {"held_out", found->held_out},
          {"nodes", nodes},
          {"hb_config", as_hb_config(found->overrides)}};
}

Json describe_quality(const NetworkRun& run) {
  constexpr std::array names{"good", "doubtful", "poor"};
  return run.timing_only ? Json() : Json(names.at(static_cast<size_t>(run.quality())));
}

}  // namespace

Json describe_run(const NetworkRun& run) {
  const Cycles cycles = run.cycles();
  const Effort effort = run.effort();
  Cycles launch_cycles = 0;
  std::map<std::string, Cycles> busy_cycles;
  Json subgraphs = Json::array();
  for (const sim::Activity& job : run.jobs) {
    launch_cycles += job.launch_cycles;
    subgraphs.push_back({{"cycles", job.cycles},
                         {"launch_cycles", job.launch_cycles},
                         {"dram_bytes", job.dram_bytes}});
    for (const auto& [name, unit] : job.units) {
      busy_cycles[name] += unit.busy_cycles;
    }
  }
  Json nodes = Json::array();
  for (const NodeResult& node : run.nodes) {
    nodes.push_back(describe_node(node, run));
  }
  Json outputs = Json::array();
  for (const OutputResult& output : run.outputs) {
    outputs.push_back({{"name", output.name},
                       {"cosine", or_null(output.cosine)},
                       {"relative_error", or_null(output.relative_error)},
                       {"matches_reference", or_null(output.matches_reference)}});
  }
  Json conversions = Json::array();
  for (const Conversion& step : run.conversions) {
    conversions.push_back({{"tensor", step.tensor},
                           {"from", name_of(step.from)},
                           {"to", name_of(step.to)},
                           {"elements", step.elements}});
  }
  Json losses = Json::array();
  for (const CosineLoss& loss : run.losses) {
    losses.push_back({{"name", run.nodes[loss.node].plan.name}, {"cosine_lost", loss.fall}});
  }
  return {{"target", run.target},
          {"device", run.device},
          {"model", or_null(run.model)},
          {"settings", run.settings},
          {"timing_version", unless_zero(run.ratings.timing_version)},
          {"cycles", cycles},
          {"launch_cycles", launch_cycles},
          {"accelerator_ms", run.milliseconds()},
          {"host_seconds", run.timing_only ? Json() : Json(run.host_seconds)},
          {"macs", effort.macs},
          {"utilisation", utilisation(effort.macs, cycles, run.ratings)},
          {"dram_bytes", effort.dram_bytes},
          {"sram_bytes", effort.sram_bytes},
          {"energy_uj", microjoules(effort, run)},
          {"energy_parts_uj", describe_energy(run)},
          {"bit_exact", run.timing_only ? Json() : Json(run.mismatches.empty())},
          {"mismatches", run.mismatches},
          {"calibration", or_null(run.calibration)},
          {"notes", run.notes},
          {"failed", run.failed()},
          {"refusal", or_null(run.refusal)},
          {"quality", describe_quality(run)},
          {"warnings", run.warnings},
          {"losses", losses},
          {"overrides", describe_search(run.found)},
          {"peak",
           {{"clock_mhz", run.ratings.clock_mhz},
            {"macs_per_cycle", run.ratings.macs_per_cycle},
            {"dram_bytes_per_cycle", run.ratings.dram_bytes_per_cycle},
            {"sram_bytes_per_cycle", unless_zero(run.ratings.sram_bytes_per_cycle)},
            {"sram_capacity", unless_zero(run.ratings.sram_capacity)}}},
          {"units", describe_units(run)},
          {"busy_cycles", busy_cycles},
          {"subgraphs", subgraphs},
          {"conversions", conversions},
          {"outputs", outputs},
          {"nodes", nodes}};
}

}  // namespace opsweep
