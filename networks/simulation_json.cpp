#include <algorithm>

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

/// The resource that a node keeps busy the longest: DRAM, SRAM's transfers or a compute unit.
std::string bound_of(const NodeResult& node, const NetworkRun& run) {
  const double on_bus = static_cast<double>(node.dram_bytes) / run.ratings.dram_bytes_per_cycle;
  std::string bound = node.dram_bytes > 0 ? "dram" : "";
  double longest = on_bus;
  for (const auto& [unit, busy] : node.busy_cycles) {
    const bool transfers = sim::is_dma_queue(run.jobs.at(0).units.at(unit).queue);
    if (static_cast<double>(busy) > longest && !(transfers && node.dram_bytes > 0)) {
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
          {"macs", node.macs},
          {"utilisation",
           utilisation(node.macs, std::max(node.cycles - node.launch_cycles, busy), run.ratings)},
          {"dram_bytes", node.dram_bytes},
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
  Cycles cycles = 0;
  int64_t dram_bytes = 0;
  std::map<std::string, Cycles> busy_cycles;
  Json subgraphs = Json::array();
  for (const sim::Activity& job : run.jobs) {
    cycles += job.cycles;
    dram_bytes += job.dram_bytes;
    subgraphs.push_back({{"cycles", job.cycles}, {"dram_bytes", job.dram_bytes}});
    for (const auto& [name, unit] : job.units) {
      busy_cycles[name] += unit.busy_cycles;
    }
  }
  int64_t macs = 0;
  Json nodes = Json::array();
  for (const NodeResult& node : run.nodes) {
    macs += node.macs;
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
          {"cycles", cycles},
          {"accelerator_ms", static_cast<double>(cycles) / run.ratings.clock_mhz / 1000},
          {"host_seconds", run.timing_only ? Json() : Json(run.host_seconds)},
          {"macs", macs},
          {"utilisation", utilisation(macs, cycles, run.ratings)},
          {"dram_bytes", dram_bytes},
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
            {"dram_bytes_per_cycle", run.ratings.dram_bytes_per_cycle}}},
          {"busy_cycles", busy_cycles},
          {"subgraphs", subgraphs},
          {"conversions", conversions},
          {"outputs", outputs},
          {"nodes", nodes}};
}

}  // namespace opsweep
