#pragma once

// The typed result of a case. conformance/runs/result_format.h turns it into a line of
// results.jsonl, and back.

#include <variant>

#include "conformance/cases/case.h"
#include "conformance/verdicts/compare.h"
#include "conformance/verdicts/error_map.h"
#include "conformance/verdicts/verdict.h"
#include "core/cycles.h"

namespace opsweep {

/// A knob's number, or the name of its choice.
using Parameter = std::variant<int64_t, std::string>;

std::string to_string(const Parameter& parameter);

/// Of the first input and the first output of the node under test.
struct CaseShapes {
  Shape input;
  Shape output;
};

/// What a case is, in terms that outlive the builder that made it.
struct CaseLabel {
  std::string id;
  std::string op;
  /// The knobs that the builder read, then `opset` and `data`.
  std::vector<std::pair<std::string, Parameter>> params;
  /// The rule whose limit it stands at, if any.
  std::string rule;
  std::string dtype;
  Placement documented = Placement::native;
  bool everyday = false;
  /// Only a result stores them, so that failures can be told from passes across operators.
  std::optional<CaseShapes> shapes;
  /// Of its one loaded model, where they are several.
  std::optional<int> inferences;

  /// Null if it has none of that name.
  const Parameter* parameter(std::string_view name) const;
};

CaseLabel label_of(const Target& target, const CaseSpec& spec);

/// What became of a case: all that two runs are compared in.
struct CaseState : Decision {
  std::optional<Cycles> cycles;
  /// Of a mismatch. Runs of the first release have none.
  std::optional<ErrorSize> error;

  std::string text() const;

  bool failed() const { return verdict == Verdict::fail; }
  bool is_weak() const { return reason == Reason::weak; }
  bool is_withheld() const { return reason == Reason::withheld; }
  bool is_left() const { return reason == Reason::out_of_time; }
  /// The device gave no answer, by its own choice or because it was not asked.
  bool is_unanswered() const {
    return verdict == Verdict::skipped && reason != Reason::placement_only && !is_weak();
  }
  bool is_skipped_by_device() const { return is_unanswered() && !is_withheld() && !is_left(); }
};

/// As much of a Mismatch as is kept with each result.
struct WrongOutput {
  size_t output = 0;
  int64_t elements = 0;
  WrongElement worst_element;
  Shape shape;
  std::vector<WrongElement> worst;
  ErrorMap map;
};

/// A node of a graph that ran better or worse than its list documents.
struct MisplacedNode {
  std::string name;
  std::string op;
  Placement documented = Placement::native;
  Placement placed = Placement::native;
};

struct Result : CaseLabel, CaseState {
  /// Of the case's bytes. Empty if it was lost before it was built.
  std::string digest;
  std::optional<Placement> placed;
  std::vector<MisplacedNode> misplaced;
  std::optional<Comparison> comparison;
  /// Of a case whose numbers were compared. See ComparisonResult.
  std::optional<Deviation> deviation;
  /// It would be a mismatch but for the user's tolerance.
  bool tolerated = false;
  /// From the device or the comparison.
  std::string message;
  /// What the errors of a mismatch have in common.
  std::optional<std::string> pattern;
  /// Nothing if the output is wrong only as a whole.
  std::optional<WrongOutput> mismatch;
  /// In a graph, the name of the node that gives the wrong output.
  std::string wrong_node;
  /// The folder, inside the run's, that holds a failing case's tensors.
  std::string tensors;
  /// Which of several inferences failed, counting from 1.
  std::optional<int> inference;
  /// A test bench ended without drawing it.
  bool undrawn = false;

  Result() = default;
  explicit Result(CaseLabel label) : CaseLabel(std::move(label)) {}

  void decide(Decision decision) { static_cast<Decision&>(*this) = decision; }
  /// Takes the comparison's message, pattern, error and wrong elements.
  void record(const Mismatch& found);
};

}  // namespace opsweep
