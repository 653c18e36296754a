#pragma once

// What summary.json holds, as types. run_format.h writes and reads it.

#include "conformance/runs/baseline.h"
#include "conformance/runs/run_description.h"

namespace opsweep {

struct VerdictCounts {
  std::array<int64_t, all_verdicts.size()> counts{};

  int64_t& operator[](Verdict verdict) { return counts.at(static_cast<size_t>(verdict)); }
  int64_t operator[](Verdict verdict) const { return counts.at(static_cast<size_t>(verdict)); }
  int64_t total() const;
};

struct ComparisonCounts {
  int64_t exact = 0;
  int64_t bound = 0;
  /// Of those two.
  int64_t placement_unknown = 0;
};

struct OperatorCounts {
  std::string name;
  VerdictCounts counts;
};

struct RuleRecord {
  enum Status { covered, uncovered, always_met, implied };

  std::string name;
  std::string text;
  std::string note;
  std::string op;
  std::string row;
  Status status = uncovered;
  std::vector<std::string> implied_by;
  /// A side that is impossible names no case here.
  std::vector<SidePlan> sides;

  /// Before any of its cases has run.
  static RuleRecord of(const RulePlan& plan);
};

struct RuleCoverage {
  /// Of the rules that can decide a case.
  int64_t total = 0;
  int64_t covered = 0;
  std::vector<RuleRecord> list;
};

struct EverydayCounts {
  int64_t planned = 0;
  int64_t compared = 0;
};

/// What the budget left without a result.
struct LeftCounts {
  int64_t cases = 0;
  /// Those of which no case was run.
  std::vector<std::string> operators;
};

struct WaiverRecords {
  int64_t waived = 0;
  Waivers list;
};

/// How far from the expected values one operator's results lie, in one type.
struct ErrorRecord {
  std::string op;
  std::string dtype;
  /// Those that have a deviation, and those among them that passed only by the tolerance.
  int64_t cases = 0;
  int64_t tolerated = 0;
  /// The largest among the cases that keep to their own bounds, and among the others.
  std::optional<Deviation> within_bounds;
  std::optional<Deviation> beyond_bounds;
};

struct CauseRecord {
  std::string standing;
  std::string title;
  int64_t failures = 0;
  std::string example;
  /// "gross_error", "refusal"
  std::string harm;
  /// How many of its failures each operator has.
  std::map<std::string, int64_t> operators;
  /// Of wrong values: the median of their errors' sizes.
  std::optional<double> size;
};

/// Of the graph cases with one name.
struct GraphCounts {
  std::string name;
  VerdictCounts counts;
};

/// `counts` are of the cases in which the rewrite may fire.
struct PatternCounts : GraphCounts {
  std::vector<GraphCounts> near_misses;
};

struct PairCounts {
  std::string producer;
  std::string consumer;
  VerdictCounts counts;
};

/// Which of the generated graphs ran.
struct GraphCoverage {
  std::vector<PatternCounts> patterns;
  std::vector<PairCounts> pairs;
  std::vector<GraphCounts> shapes;
  VerdictCounts random;
};

/// A failing case of a user's model that holds no smaller failing case.
struct Suspect {
  std::string case_id;
  /// As the file names them. Empty for the whole.
  std::vector<std::string> nodes;
  std::vector<std::string> operators;
  Reason reason = Reason::none;
  /// Of wrong values.
  std::optional<double> error;
  /// How many later layers a layer stands for.
  int64_t alike = 0;
};

/// What became of the cases of a user's model.
struct ModelVerdicts {
  VerdictCounts layers;
  VerdictCounts blocks;
  VerdictCounts whole;
  /// In the model's order, and the layers first.
  std::vector<Suspect> suspects;
  /// "name (operator)" of each layer whose case was too weak to tell.
  std::vector<std::string> weak_layers;
};

/// A finished run.
struct Summary : RunDescription {
  VerdictCounts counts;
  ComparisonCounts comparisons;
  std::vector<OperatorCounts> operators;
  RuleCoverage rules;
  /// Each is set if the run has such cases.
  std::optional<GraphCoverage> graphs;
  std::optional<ModelVerdicts> model;
  /// The cases that needed the tolerance.
  int64_t tolerated = 0;
  /// For each operator and type that has any error.
  std::vector<ErrorRecord> errors;
  std::optional<LeftCounts> left;

  // What its review decided. See conclusion.h.
  bool failed = true;
  std::string headline;
  int64_t skipped_by_device = 0;
  int64_t weak = 0;
  int64_t withheld = 0;
  EverydayCounts everyday;
  std::optional<BaselineRecord> baseline;
  std::optional<WaiverRecords> waivers;
  std::vector<CauseRecord> causes;
};

/// Counts the results in a folder, and finds what became of the rules.
Summary summarise(const std::filesystem::path& folder, const RunDescription& description,
                  std::vector<RuleRecord> rules);

}  // namespace opsweep
