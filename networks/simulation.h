#pragma once

#include "compiler/compilation.h"
#include "core/json.h"
#include "devices/device.h"
#include "networks/samples.h"
#include "sim/activity.h"

namespace opsweep {

struct SimulationOptions {
  ModelOptions model;
  SampleSources samples;
  DeviceChoice device;
  bool timing_only = false;
};

struct NodeResult {
  NodePlan plan;
  Cycles cycles = 0;
  /// The part of those that launches its subgraph.
  Cycles launch_cycles = 0;
  int64_t macs = 0;
  int64_t dram_bytes = 0;
  /// By unit.
  std::map<std::string, Cycles> busy_cycles;
  /// Of its result with the float reference's, if the result exists in both.
  std::optional<double> cosine;
};

struct OutputResult {
  std::string name;
  /// These are unset in a run that was only timed.
  std::optional<Tensor> values;
  std::optional<double> cosine;
  std::optional<bool> matches_reference;
};

/// A step on the host that quantises or dequantises a tensor.
struct Conversion {
  std::string tensor;
  DType from;
  DType to;
  int64_t elements;
};

struct NetworkRun {
  std::string target;
  std::string device;
  sim::Ratings ratings;
  std::vector<std::string> notes;
  /// How the scales were chosen; empty if none had to be.
  std::string calibration;
  std::vector<NodeResult> nodes;
  std::vector<OutputResult> outputs;
  std::vector<Conversion> conversions;
  /// The accelerator's subgraphs, in order.
  std::vector<sim::Activity> jobs;
  /// The tensors that left the accelerator with other bits than the reference's.
  std::vector<std::string> mismatches;
  bool timing_only = false;
  /// How long the driver and the simulation of the values took here.
  double host_seconds = 0;

  /// A node is unsupported, or the model disagrees with the reference.
  bool failed() const;
};

/// Compiles, calibrates and runs a freshly read model on one of the built-in hardware models.
NetworkRun simulate_model(Graph graph, const Target& target, const SimulationOptions& options);

Json describe_run(const NetworkRun& run);

}  // namespace opsweep
