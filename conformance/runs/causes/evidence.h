#pragma once

#include "conformance/runs/causes/case_set.h"
#include "conformance/runs/causes/symptom.h"
#include "conformance/runs/causes/traits.h"
#include "conformance/runs/review.h"

namespace opsweep::causes {

/// What is kept of a failure for grouping it.
struct Failure {
  std::string id;
  std::string message;
  Standing standing = Standing::fresh;
  Symptom symptom;
  double size = 0;
  double steps = 0;
  std::vector<std::string> marks;
  std::string fingerprint;
  /// Of a graph.
  std::vector<std::string> operators;
  bool has_edge_data = false;
};

/// The cases of one operator or pattern, or all the other graphs, stored by trait so that a test
/// reads only its own.
class OperatorCases {
 public:
  /// The cases that have a trait: each one's place and value.
  using Column = std::vector<std::pair<size_t, int64_t>>;

  void add(const Witness& witness, const std::vector<Fact>& facts, std::optional<Failure> failure);

  std::string name;
  bool are_graphs = false;
  /// By their places.
  std::map<size_t, Failure> failures;

  size_t size() const { return witnesses_.size(); }
  const std::map<int, Column>& columns() const { return columns_; }

  /// These remember their answers, so no case may be added afterwards.
  const CaseSet& passing(const Test& test) const;
  CaseSet among(CaseSet cases, const Condition& condition) const;
  bool has_any(const Condition& condition) const;
  /// See Witness::speaks_against.
  CaseSet free_of(const Symptom& symptom, double typical_size) const;

 private:
  std::vector<Witness> witnesses_;
  std::map<int, Column> columns_;
  mutable std::map<Test, CaseSet> passing_;
};

/// A run's results, as the search for causes reads them. Empty if nothing failed.
struct Evidence {
  explicit Evidence(const Review& review);

  Vocabulary vocabulary;
  std::map<std::string, OperatorCases> operators;
};

}  // namespace opsweep::causes
