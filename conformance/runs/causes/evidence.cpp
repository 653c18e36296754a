#include "conformance/runs/causes/evidence.h"

#include "conformance/cases/graphs/patterns/variants.h"
#include "conformance/runs/excerpt.h"

namespace opsweep::causes {
namespace {

/// More passes of one operator than this add time and memory, and next to no evidence.
constexpr size_t most_passes = 20000;

Failure kept_of(const Review& review, const Result& failure) {
  return {.id = failure.id,
          .message = shortened(first_line(failure.message), 400),
          .standing = review.standing_of(failure),
          .symptom = symptom_of(failure),
          .size = error_size_of(failure),
          .steps = failure.deviation.value_or(Deviation()).steps.value_or(1),
          .marks = marks_of(failure),
          .fingerprint = fingerprint_of(failure),
          .operators = operators_in(failure),
          .has_edge_data = has_edge_data(failure)};
}

/// A step that is as large as the largest code may be a rounding, or the whole value lost. The
/// operator's other failures say which.
void settle_lost_steps(OperatorCases& cases) {
  int64_t gross = 0;
  int64_t roundings = 0;
  for (const auto& [place, failure] : cases.failures) {
    gross += failure.symptom.harm == Harm::gross_error ? 1 : 0;
    roundings += failure.symptom.is_rounding && failure.size < 1 ? 1 : 0;
  }
  for (auto& [place, failure] : cases.failures) {
    if (failure.symptom.is_rounding && failure.size >= 1 && gross > roundings) {
      failure.symptom = {Harm::gross_error, failure.symptom.reason};
    }
  }
}

/// Each pattern is a rewrite of its own, and so stands apart as an operator does.
std::string subject_of(const Result& result) {
  const auto* source = std::get_if<std::string>(result.parameter("source"));
  const auto* graph = std::get_if<std::string>(result.parameter("graph"));
  return result.op == graphs_name && source != nullptr && *source == pattern_source &&
                 graph != nullptr
             ? fmt::format("{} {}", pattern_source, *graph)
             : result.op;
}

}  // namespace

void OperatorCases::add(const Witness& witness, const std::vector<Fact>& facts,
                        std::optional<Failure> failure) {
  for (const Fact& fact : facts) {
    columns_[fact.trait].emplace_back(size(), fact.value);
  }
  if (failure) {
    failures.emplace(size(), std::move(*failure));
  }
  witnesses_.push_back(witness);
}

const CaseSet& OperatorCases::passing(const Test& test) const {
  const auto [entry, is_new] = passing_.try_emplace(test, size());
  if (is_new && columns_.contains(test.trait)) {
    for (const auto& [place, value] : columns_.at(test.trait)) {
      if (test.admits(value)) {
        entry->second.add(place);
      }
    }
  }
  return entry->second;
}

CaseSet OperatorCases::among(CaseSet cases, const Condition& condition) const {
  for (const Test& test : condition) {
    cases = cases & passing(test);
  }
  return cases;
}

bool OperatorCases::has_any(const Condition& condition) const {
  return condition.empty() || among(passing(condition[0]), condition).count() > 0;
}

CaseSet OperatorCases::free_of(const Symptom& symptom, double typical_size) const {
  CaseSet free(size());
  for (size_t place = 0; place < size(); ++place) {
    if (witnesses_[place].speaks_against(symptom, typical_size)) {
      free.add(place);
    }
  }
  return free;
}

Evidence::Evidence(const Review& review) {
  if (review.run.summary.counts[Verdict::fail] == 0) {
    return;
  }
  review.run.for_each_result([&](const Result& result) {
    const std::string subject = subject_of(result);
    OperatorCases& cases = operators[subject];
    cases.name = subject;
    cases.are_graphs = result.op == graphs_name;
    if (result.failed()) {
      cases.add(Witness::of(result), vocabulary.facts_of(result), kept_of(review, result));
    } else if (!result.is_unanswered() && cases.size() - cases.failures.size() < most_passes) {
      cases.add(Witness::of(result), vocabulary.facts_of(result), std::nullopt);
    }
  });
  for (auto& [name, cases] : operators) {
    settle_lost_steps(cases);
  }
}

}  // namespace opsweep::causes
