#pragma once

#include <cstdio>

#include "devices/device.h"

namespace opsweep {

// device.proto documents the fields of these messages.

struct Greeting {
  Settings settings;
  std::string backend;
};

struct Identity {
  std::string description;
  std::string arithmetic;
  std::optional<int> max_copies;
  std::string model_format;
  std::vector<std::string> domains;
  std::vector<std::string> takes;
  bool computes_values = true;
};

struct SentCase {
  std::string id;
  std::string op;
  std::string model;
  std::vector<std::pair<std::string, Tensor>> inputs;
  std::vector<std::string> options;
  std::vector<std::string> nodes;
  std::vector<std::string> constants;
  bool placement_only = false;
  int inference = 0;
  int inferences = 1;
};

/// A device that takes cases as model files: what the device protocol talks to.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  virtual Identity open(const Greeting& greeting) = 0;
  /// The outcome's `node_placements` go by the names in the case's `nodes`.
  virtual Outcome run(const SentCase& test) = 0;
  virtual void reset() = 0;
  /// Called after the last case. Throws if the device does not end cleanly.
  virtual void close() {}
};

/// Opens the endpoint, and exports each case for it.
std::unique_ptr<Device> outside_device(std::unique_ptr<Endpoint> endpoint, const Settings& settings,
                                       const Target& target);

/// Starts a program that speaks the protocol. It shares this process's standard error.
std::unique_ptr<Endpoint> program_endpoint(const std::vector<std::string>& command);

/// The program's side of the protocol: answers requests until they end.
void serve(Endpoint& endpoint, std::FILE* requests, std::FILE* replies);

}  // namespace opsweep
