#pragma once

#include <memory>
#include <unordered_map>

#include "conformance/cases/draft.h"

namespace opsweep {

/// Roughly, the work of running a graph, in elements.
double cost_of_graph(const Graph& graph);

/// What one setting of the knobs gives, without the graph.
struct Probe {
  /// As the builder left them: raised where it had to, and initial where it did not look.
  Params params;
  std::vector<bool> read;
  Facts facts;
  Placement documented;
  /// Roughly, the work of running the case, in elements.
  double cost = 0;
  /// In all its tensors.
  double elements = 0;
  int64_t largest_input = 0;
  /// See opsweep::largest_sample.
  int64_t largest_sample = 0;
  bool unusual = false;
  /// False if the node is another row's.
  bool matches = true;
};

using ProbePtr = std::shared_ptr<const Probe>;

/// All the cases that a row's builder can make.
class CaseSpace {
 public:
  CaseSpace(const Target& target, const Row& row);

  const Target& target() const { return target_; }
  const Row& row() const { return row_; }
  const Knobs& knobs() const { return knobs_; }
  Params initial() const;

  /// Throws InputError if the parameters give no valid case. The draft refers to this space.
  Draft draft(const Params& params) const;
  /// Null if they give none. Remembers its answers.
  ProbePtr probe(const Params& params);
  /// The same after changing one knob.
  ProbePtr probe(Params params, size_t knob, int64_t value);

  /// The knobs that differ from their initial values, without the type: "kernel_h=31,height=32".
  std::string spell(const Params& params) const;
  const CaseType& type_of(const Params& params) const { return row_.types.at(params[type_knob]); }

  static constexpr size_t type_knob = 0;
  static constexpr size_t opset_knob = 1;
  /// Those that choose the types, the opset and the spelling of every case.
  static constexpr size_t common_knobs = 4;

 private:
  struct Hash {
    size_t operator()(const Params& params) const;
  };

  const Target& target_;
  const Row& row_;
  Knobs knobs_;
  std::unordered_map<Params, ProbePtr, Hash> probes_;
};

}  // namespace opsweep
