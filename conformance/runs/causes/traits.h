#pragma once

// What a condition may say of a case: its type, data set and knobs, and a few things that follow
// from them and mean the same in every operator.

#include <map>

#include "conformance/verdicts/result.h"

namespace opsweep::causes {

struct Trait {
  enum Kind {
    type,
    opset,
    data,
    /// Types or data sets of one sort: "integer types".
    family,
    /// The rank and repeated inferences, which every operator has.
    common,
    knob,
    /// Sizes of the tensors, and knobs that are alike along all axes.
    derived,
    /// The rule whose limit the case stands at.
    rule,
    /// How many nodes of the operator `name` a graph has.
    nodes,
  };

  Kind kind = knob;
  std::string name;
  bool is_word = false;

  auto operator<=>(const Trait&) const = default;
};

/// A trait by its number in the vocabulary, and its value: a number, or the number of a word.
struct Fact {
  int trait = 0;
  int64_t value = 0;
};

/// A case that lacks the trait does not pass.
struct Test {
  enum Relation { equal, at_least, at_most, unequal, multiple, no_multiple };

  int trait = 0;
  Relation relation = equal;
  int64_t value = 0;

  bool admits(int64_t own) const;
  auto operator<=>(const Test&) const = default;
};

/// Tests that must all pass, in their own order.
using Condition = std::vector<Test>;

/// Numbers the traits and words of one run.
class Vocabulary {
 public:
  std::vector<Fact> facts_of(const CaseLabel& label);
  const Trait& trait(int number) const { return traits_[number]; }

  /// The bits that it takes to state a test. Of two that tell as much, the cheaper is the simpler.
  double cost_of(const Test& test) const;
  double cost_of(const Condition& condition) const;
  /// Whether it only names a type or an opset, as a device's list of what it lacks would.
  bool names_a_gap(const Condition& condition) const;
  /// "float16, rank 5"
  std::string spell(Condition condition) const;

 private:
  Fact fact(Trait::Kind kind, const std::string& name, const Parameter& value);
  std::string spell(const Test& test) const;

  std::vector<Trait> traits_;
  std::map<Trait, int> trait_numbers_;
  std::vector<std::string> words_;
  std::map<std::string, int64_t> word_numbers_;
};

/// The operators of a graph's nodes, with repeats. Empty for any other case.
std::vector<std::string> operators_in(const CaseLabel& label);

/// Whether its data lie at the ends of the type's range, or are infinities and NaNs.
bool has_edge_data(const CaseLabel& label);

}  // namespace opsweep::causes
