#include "networks/exploring/exploration.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <thread>

#include <nlohmann/json.hpp>

#include "networks/deployment.h"
#include "networks/exploring/forked.h"

namespace opsweep {
namespace {

/// At a tenth of a second each, more is surely a mistake.
constexpr size_t most_points = 100'000;

/// Opens the device with each value alone, so that a wrong one is found before any work is done.
void check_grid(const Target& target, const ExplorationOptions& options) {
  if (options.grid.empty()) {
    throw InputError("explore needs a grid, such as sram_kib=1024,2048");
  }
  std::set<std::string> seen;
  size_t points = 1;
  for (const auto& [setting, values] : options.grid) {
    if (!seen.insert(setting).second || options.simulation.device.settings.contains(setting)) {
      throw InputError("the setting {} is given twice", setting);
    }
    if (values.empty()) {
      throw InputError("the grid has no value for {}", setting);
    }
    if (points *= values.size(); points > most_points) {
      throw InputError("the grid has more than {} points", most_points);
    }
    for (const std::string& value : values) {
      DeviceChoice choice = options.simulation.device;
      choice.settings[setting] = value;
      Deployment(target, choice).hardware();
    }
  }
}

std::vector<ExploredPoint> points_of(const std::vector<GridAxis>& grid) {
  std::vector<ExploredPoint> points(1);
  for (const GridAxis& axis : grid) {
    std::vector<ExploredPoint> longer;
    for (const ExploredPoint& point : points) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(point).values.push_back(value);
      }
    }
    points = std::move(longer);
  }
  return points;
}

PointCost cost_of(const NetworkRun& run) {
  PointCost cost{.cycles = run.cycles(), .effort = run.effort(), .failed = run.failed()};
  cost.milliseconds = run.milliseconds();
  if (cost.cycles > 0) {
    cost.utilisation = static_cast<double>(cost.effort.macs) / static_cast<double>(cost.cycles) /
                       run.ratings.macs_per_cycle;
  }
  if (run.energy_costs) {
    cost.microjoules = run.energy_costs->of(cost.effort).total();
  }
  cost.nodes_on_cpu = std::ranges::count(
      run.nodes, Placement::fallback, [](const NodeResult& node) { return node.plan.placement; });
  return cost;
}

/// A point that leaves more to the CPU has not timed the same work, so it cannot be among the best.
void mark_best(std::vector<ExploredPoint>& points) {
  const auto measures = [](const ExploredPoint* point) {
    const PointCost& cost = point->cost;
    return std::pair(cost.milliseconds,
                     cost.microjoules.value_or(static_cast<double>(cost.effort.dram_bytes)));
  };
  const int64_t fewest_on_cpu = std::ranges::min(points, {}, [](auto& point) {
                                  return point.cost.nodes_on_cpu;
                                }).cost.nodes_on_cpu;
  std::vector<ExploredPoint*> by_time;
  for (ExploredPoint& point : points) {
    if (!point.cost.failed && point.cost.cycles > 0 && point.cost.nodes_on_cpu == fewest_on_cpu) {
      by_time.push_back(&point);
    }
  }
  std::ranges::sort(by_time, {}, measures);
  std::pair<double, double> last_best{INFINITY, INFINITY};
  for (ExploredPoint* point : by_time) {
    point->is_best = measures(point).second < last_best.second || measures(point) == last_best;
    if (point->is_best) {
      last_best = measures(point);
    }
  }
}

}  // namespace

GridAxis parse_grid_axis(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError("--grid '{}' is not of the form SETTING=A,B", text);
  }
  GridAxis axis{text.substr(0, equals)};
  for (size_t begin = equals + 1; begin <= text.size();) {
    const size_t end = std::min(text.find(',', begin), text.size());
    axis.values.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return axis;
}

bool Exploration::failed() const {
  return std::ranges::any_of(points, [](const ExploredPoint& point) { return point.cost.failed; });
}

Exploration explore_model(const Graph& graph, const Target& target,
                          const ExplorationOptions& options) {
  if (options.workers && *options.workers < 1) {
    throw InputError("jobs is {}, not a number from 1 up", *options.workers);
  }
  check_grid(target, options);
  const SimulationOptions& shared = options.simulation;
  Exploration exploration{
      shared.model_name,      target.name,  Deployment(target, shared.device).device_name(),
      shared.device.settings, options.grid, points_of(options.grid)};
  const std::vector<PointCost> costs = map_in_processes<PointCost>(
      exploration.points.size(),
      options.workers.value_or(std::max(std::thread::hardware_concurrency(), 1U)),
      [&](size_t index) {
        SimulationOptions own = shared;
        own.timing_only = true;
        for (size_t axis = 0; axis < options.grid.size(); ++axis) {
          own.device.settings[options.grid[axis].setting] = exploration.points[index].values[axis];
        }
        return cost_of(simulate_model(graph, target, own));
      });
  for (size_t i = 0; i < costs.size(); ++i) {
    exploration.points[i].cost = costs[i];
  }
  mark_best(exploration.points);
  return exploration;
}

Json describe_exploration(const Exploration& exploration) {
  Json grid = Json::array();
  for (const auto& [setting, values] : exploration.grid) {
    grid.push_back({{"setting", setting}, {"values", values}});
  }
  Json points = Json::array();
  for (const auto& [values, cost, is_best] : exploration.points) {
    Json settings = Json::object();
    for (size_t axis = 0; axis < values.size(); ++axis) {
      settings[exploration.grid[axis].setting] = values[axis];
    }
    points.push_back({{"settings", settings},
                      {"cycles", cost.cycles},
                      {"accelerator_ms", cost.milliseconds},
                      {"utilisation", cost.utilisation},
                      {"macs", cost.effort.macs},
                      {"sram_bytes", cost.effort.sram_bytes},
                      {"dram_bytes", cost.effort.dram_bytes},
                      {"energy_uj", cost.microjoules ? Json(*cost.microjoules) : Json()},
                      {"nodes_on_cpu", cost.nodes_on_cpu},
                      {"failed", cost.failed},
                      {"best", is_best}});
  }
  return {{"model", text_or_null(exploration.model)},
          {"target", exploration.target},
          {"device", exploration.device},
          {"settings", exploration.settings},
          {"grid", grid},
          {"traded_against", exploration.has_energy() ? "energy_uj" : "dram_bytes"},
          {"failed", exploration.failed()},
          {"points", points}};
}

}  // namespace opsweep
