#pragma once

#include <map>
#include <string>
#include <vector>

#include "conformance/targets/target.h"

namespace opsweep {

/// What --ops calls the graph cases, and their results' `op`. It is also their novelty's name.
constexpr std::string_view graphs_name = "graphs";

/// Values by name, spelled as in an id. Neither holds '/', ',' or '='.
using GraphKnobs = std::map<std::string, std::string>;

struct CutModel;

/// A case of several operators as plain data: all that its source needs to make the graph again.
struct GraphSpec {
  /// Its key in graph_sources(): "pair".
  std::string source;
  /// Which of the source's graphs: "Conv+Relu".
  std::string name;
  CaseType type;
  /// Those that differ from their initial values. None may have a name that is_reserved_knob.
  GraphKnobs knobs;
  /// The part of the whole graph that a shrunk case or one of a user's model is, as
  /// cutting/cut.h spells it. `id` leaves it out.
  std::string cut;
  /// The list's names for the whole graph's operators, one for each node. The planner sets them.
  std::vector<std::string> operators;
  /// The user's model that `cut` is a part of, if it is one. It is not among the parameters.
  std::shared_ptr<const CutModel> model;

  /// "graphs/pair/Conv+Relu/int8/base/random"
  std::string id(std::string_view data) const;

  /// A knob's value, or `initial` if it is not set. Throws InputError if it is no integer.
  int64_t number(const std::string& knob, int64_t initial) const;
  std::string word(const std::string& knob, const std::string& initial) const;

  /// Names and values that outlive the source: `source`, `graph`, `type`, the knobs, and those of
  /// `cut` and `operators` that are set.
  std::vector<std::pair<std::string, std::string>> parameters() const;
  /// The inverse. Other reserved names are passed over. Throws InputError for an unknown type.
  static GraphSpec of(const Target& target,
                      const std::vector<std::pair<std::string, std::string>>& parameters);
};

/// Whether a result's parameters use this name for something else.
bool is_reserved_knob(std::string_view name);

/// The row of every graph case. It belongs to no target, and has neither a builder nor rules.
const Row& graphs_row();

/// The type that the target's rows, or else its quantised types or ONNX, know by this name. Throws
/// InputError if there is none.
CaseType case_type_named(const Target& target, const std::string& name);

}  // namespace opsweep
