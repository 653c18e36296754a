#pragma once

#include "compiler/compilation.h"
#include "core/json.h"
#include "devices/device.h"
#include "networks/accuracy.h"
#include "networks/energy.h"
#include "networks/tuning/override_search.h"
#include "sim/activity.h"

namespace opsweep {

struct SimulationOptions {
  ModelOptions model;
  SampleSources samples;
  DeviceChoice device;
  bool timing_only = false;
  /// An output below this cosine fails the run.
  std::optional<double> least_cosine;
  /// The cosine for which to search for overrides first. It is also the least, unless that is set.
  std::optional<double> sought_cosine;
  std::optional<EnergyCosts> energy_costs;
  /// For the reports: the name of its file, if it has one.
  std::string model_name;
};

struct NodeResult {
  NodePlan plan;
  Cycles cycles = 0;
  Effort effort;
  /// By unit.
  std::map<std::string, Cycles> busy_cycles;
  /// Of `cycles`, as in `sim::NodeActivity`.
  sim::TimeSplit time;
  std::map<std::string, Cycles> held_by;
  /// Of its result with the float reference's, if the result exists in both.
  std::optional<double> cosine;
};

struct OutputResult {
  std::string name;
  /// These are unset in a run that was only timed.
  std::optional<Tensor> values;
  std::optional<double> cosine;
  std::optional<double> relative_error;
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
  std::string model;
  /// Those that the user gave.
  Settings settings;
  sim::Ratings ratings;
  std::optional<EnergyCosts> energy_costs;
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

  /// Why the vendor's tool would not take the model at all. Empty if it would.
  std::string refusal;
  std::optional<double> least_cosine;
  /// The input or the weights are random.
  bool has_random_data = false;
  /// What the cosines were measured on, if that is not a fair test: "on a random input".
  std::string caveat;
  /// What a user must know before trusting the cosines.
  std::vector<std::string> warnings;
  std::vector<CosineLoss> losses;
  std::optional<FoundOverrides> found;

  enum class Quality { good, doubtful, poor };

  /// Of all jobs, with their launches and their descriptors' traffic.
  Cycles cycles() const;
  double milliseconds() const;
  Effort effort() const;

  /// The output with the least cosine, or one that has none. Null if no values were computed.
  const OutputResult* worst_output() const;
  /// Poor below the least cosine, or the usual one. Doubtful with a warning, or on random data.
  Quality quality() const;
  /// The model or a node is unsupported, the hardware disagrees with the reference, or an output is
  /// below the least cosine.
  bool failed() const;
};

/// Compiles, calibrates and runs a freshly read model on one of the built-in hardware models.
NetworkRun simulate_model(Graph graph, const Target& target, const SimulationOptions& options);

Json describe_run(const NetworkRun& run);

}  // namespace opsweep
