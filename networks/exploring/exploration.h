#pragma once

#include "networks/simulation.h"

namespace opsweep {

/// A setting of the hardware, and the values to try.
struct GridAxis {
  std::string setting;
  std::vector<std::string> values;
};

/// From "SETTING=A,B".
GridAxis parse_grid_axis(const std::string& text);

struct ExplorationOptions {
  /// What all points share. They are only timed.
  SimulationOptions simulation;
  std::vector<GridAxis> grid;
  /// One for each core if unset.
  std::optional<int64_t> workers;
};

struct PointCost {
  Cycles cycles = 0;
  double milliseconds = 0;
  /// Of the MAC array.
  double utilisation = 0;
  Effort effort;
  std::optional<double> microjoules;
  /// The nodes that the time leaves out.
  int64_t nodes_on_cpu = 0;
  /// As `simulate` would have.
  bool failed = false;
};

struct ExploredPoint {
  /// One for each axis of the grid.
  std::vector<std::string> values;
  PointCost cost;
  /// No other point is better in time or in the second measure without being worse in the other.
  /// That measure is energy if its costs were given, and DRAM traffic otherwise.
  bool is_best = false;
};

struct Exploration {
  std::string model;
  std::string target;
  std::string device;
  /// Those that the user fixed for all points.
  Settings settings;
  std::vector<GridAxis> grid;
  /// The last axis changes fastest.
  std::vector<ExploredPoint> points;

  bool has_energy() const { return points.front().cost.microjoules.has_value(); }
  bool failed() const;
};

/// Simulates a freshly read model at each point of the grid.
Exploration explore_model(const Graph& graph, const Target& target,
                          const ExplorationOptions& options);

Json describe_exploration(const Exploration& exploration);

}  // namespace opsweep
