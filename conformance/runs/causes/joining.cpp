#include "conformance/runs/causes/joining.h"

#include <algorithm>
#include <set>

namespace opsweep::causes {
namespace {

using Likeness = Group::Likeness;

/// Whether the condition says of a group about as much as its own does.
bool describes(const Condition& condition, const Group& group) {
  if (condition == group.condition) {
    return true;
  }
  const Contrast& contrast = group.contrasts().front();
  if (condition.empty() ||
      !is_most(contrast.cases->among(contrast.failing, condition).count(), group.size())) {
    return false;
  }
  const Fit fit = fit_of(condition, group.contrasts());
  if (fit.bits_saved == 0 || fit.is_clean()) {
    return fit.bits_saved > 0;
  }
  // A few failures fit a narrow condition of their own by chance, so theirs is no standard.
  constexpr double least_telling = 4;
  // One that several groups share fits each a little worse than its own.
  constexpr double share_of_own = 0.75;
  const double own = group.condition ? fit_of(*group.condition, group.contrasts()).bits_saved : 0;
  return fit.bits_saved >= std::max(least_telling, share_of_own * own);
}

/// Among hundreds of operators, any condition describes the failures of two or three by chance. It
/// points to one cause only if several have found it for themselves, or if it hurts a good share of
/// the operators that meet it.
bool is_beyond_chance(const Evidence& evidence, const Condition& condition,
                      const std::vector<Group>& groups, const std::vector<size_t>& described) {
  constexpr int64_t several = 4;
  constexpr int64_t least_share = 4;
  const auto meets_it = [&](const auto& entry) {
    const OperatorCases& cases = entry.second;
    return !cases.are_graphs && cases.has_any(condition);
  };
  return std::ranges::count(groups, condition, &Group::condition) >= several ||
         least_share * std::ssize(described) >= std::ranges::count_if(evidence.operators, meets_it);
}

bool may_share_condition(const Vocabulary& vocabulary, const Condition& condition, bool is_telling,
                         const Group& one, const Group& other) {
  const Harm harm = one.symptom().harm;
  // A runtime words the lack of each kernel in its own way.
  if (harm >= Harm::wrong_placement && (condition.empty() || vocabulary.names_a_gap(condition))) {
    return true;
  }
  const Likeness likeness = one.likeness_to(other);
  if (condition.empty()) {
    return likeness == Likeness::alike;
  }
  if (!is_telling) {
    return likeness == Likeness::alike && one.condition == condition;
  }
  const bool is_chance = one.symptom().has_size() && one.size() < 3;
  return likeness >= (is_chance ? Likeness::different : Likeness::undecided);
}

/// Greedily: the condition that describes the most groups takes them first.
std::vector<Group> join_by_conditions(const Evidence& evidence, const std::vector<Group>& groups) {
  const Vocabulary& vocabulary = evidence.vocabulary;
  std::map<Condition, std::vector<size_t>> described;
  for (const Group& group : groups) {
    if (group.condition) {
      described[*group.condition];
    }
  }
  for (auto& [condition, places] : described) {
    for (size_t i = 0; i < groups.size(); ++i) {
      // A missing type is not to be told as anything else.
      const std::optional<Condition>& own = groups[i].condition;
      const bool is_settled = own && groups[i].is_clean && vocabulary.names_a_gap(*own);
      if (is_settled ? condition == own : describes(condition, groups[i])) {
        places.push_back(i);
      }
    }
  }
  std::vector<Group> joined;
  std::vector<bool> is_taken(groups.size());
  while (!described.empty()) {
    const auto best = std::ranges::max_element(described, {}, [&](const auto& entry) {
      return std::pair(entry.second.size(), -vocabulary.cost_of(entry.first));
    });
    const auto& [condition, places] = *best;
    if (places.size() < 2) {
      break;
    }
    const bool is_telling = is_beyond_chance(evidence, condition, groups, places);
    const auto own =
        std::ranges::find(places, condition, [&](size_t i) { return groups[i].condition; });
    const size_t first = is_telling || own == places.end() ? places[0] : *own;
    Group whole = groups[first];
    for (const size_t i : places) {
      if (i != first && may_share_condition(vocabulary, condition, is_telling, groups[i], whole)) {
        whole.absorb(groups[i]);
        is_taken[i] = true;
      }
    }
    if (whole.size() == groups[first].size()) {
      std::erase(best->second, first);
      continue;
    }
    is_taken[first] = true;
    whole.condition = condition;
    whole.is_clean = fit_of(condition, whole.contrasts()).is_clean();
    joined.push_back(std::move(whole));
    for (auto& [other, its_places] : described) {
      std::erase_if(its_places, [&](size_t i) { return is_taken[i]; });
    }
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    if (!is_taken[i]) {
      joined.push_back(groups[i]);
    }
  }
  return joined;
}

/// How many of the group's failures are of the other's operators.
int64_t failures_in_operators_of(const Group& group, const Group& other) {
  int64_t count = 0;
  for (const Contrast& contrast : group.contrasts()) {
    count += other.has_operator(contrast.cases->name) ? contrast.failing.count() : 0;
  }
  return count;
}

/// Whether graphs fail because they hold an operator that fails alone too. A condition that asks
/// for more than that operator is a fault of the graph.
bool are_graphs_of(const Vocabulary& vocabulary, const Group& graphs, const Group& other) {
  const auto asks_for_more = [&](const Test& test) {
    const Trait& trait = vocabulary.trait(test.trait);
    return trait.kind == Trait::nodes ? test.value > 1 || !other.has_operator(trait.name)
                                      : trait.kind > Trait::common;
  };
  if (graphs.is_clean && std::ranges::any_of(*graphs.condition, asks_for_more)) {
    return false;
  }
  const int64_t holding = std::ranges::count_if(graphs.failures(), [&](const Failure* failure) {
    return std::ranges::any_of(failure->operators,
                               [&](const std::string& op) { return other.has_operator(op); });
  });
  return is_most(holding, graphs.size());
}

/// How strongly the evidence says that a group is part of a larger one. 0 is not at all.
int bond_between(const Vocabulary& vocabulary, const Group& group, const Group& larger) {
  const Likeness likeness = group.likeness_to(larger);
  const Symptom& symptom = group.symptom();
  if (likeness == Likeness::apart) {
    return 0;
  }
  const int weight = static_cast<int>(likeness);
  if (group.has_only_graphs() && !larger.has_only_graphs() &&
      are_graphs_of(vocabulary, group, larger)) {
    const bool meets_its_condition =
        !larger.condition || !vocabulary.names_a_gap(*larger.condition) ||
        is_most(fit_of(*larger.condition, group.contrasts()).failing, group.size());
    return meets_its_condition ? 10 + weight : 0;
  }
  const auto is_gap = [&](const Group& one) {
    return one.is_clean && (one.condition->empty() || vocabulary.names_a_gap(*one.condition));
  };
  if (symptom.harm == Harm::crash && likeness == Likeness::alike && is_gap(group) &&
      is_gap(larger)) {
    return weight;  // it lacks many kernels, and says so in the same words
  }
  if (symptom.harm >= Harm::crash &&
      (is_gap(group) || is_gap(larger) || likeness != Likeness::alike)) {
    return 0;
  }
  if (const std::string own = group.fingerprint(); !own.empty() && own == larger.fingerprint()) {
    return 20 + weight;
  }
  // A clean condition that several failures meet is a finding in its own right. Roundings differ
  // now and then in any operator, so it takes more of those.
  const int64_t several = symptom.is_rounding ? 10 : 3;
  const bool stands_alone = group.is_clean && (group.size() >= several || !symptom.has_size());
  const bool both_stand = stands_alone && larger.is_clean;
  if (2 * failures_in_operators_of(group, larger) >= group.size()) {
    const bool is_another_fault =
        both_stand && (likeness == Likeness::different ||
                       (group.has_only_graphs() && likeness != Likeness::alike));
    return is_another_fault ? 0 : 10 + weight;
  }
  // A gross error that ordinary data meet must not be lost among others.
  const bool must_show =
      symptom.harm == Harm::gross_error && (group.needs_edge_data() != larger.needs_edge_data() ||
                                            (stands_alone && !group.needs_edge_data()));
  if (both_stand || must_show) {
    return 0;
  }
  // Errors that are small and follow no rule are best read together.
  const bool is_noise = symptom.harm == Harm::slight_error && !stands_alone;
  return likeness == Likeness::alike || is_noise ? weight : 0;
}

/// Makes the group a part of the one that it has the strongest bond with. False if there is none.
bool absorb_into(std::vector<Group>& others, const Vocabulary& vocabulary, const Group& group) {
  Group* nearest = nullptr;
  int strongest = 0;
  for (Group& larger : others) {
    if (const int bond = bond_between(vocabulary, group, larger); bond > strongest) {
      nearest = &larger;
      strongest = bond;
    }
  }
  if (nearest != nullptr) {
    nearest->absorb(group);
  }
  return nearest != nullptr;
}

std::vector<Group> join_among(const Evidence& evidence, std::vector<Group> groups) {
  std::ranges::stable_sort(groups, std::greater(), &Group::size);
  groups = join_by_conditions(evidence, groups);
  std::ranges::stable_sort(groups, std::greater(), &Group::size);
  std::vector<Group> kept;
  for (Group& group : groups) {
    if (!absorb_into(kept, evidence.vocabulary, group)) {
      kept.push_back(std::move(group));
    }
  }
  return kept;
}

}  // namespace

std::vector<Group> join_groups(const Evidence& evidence, std::vector<Group> groups) {
  // A type that is refused is refused in graphs too, and is best told once.
  const auto waits = [&](const Group& group) {
    return group.has_only_graphs() &&
           !(group.is_clean && evidence.vocabulary.names_a_gap(*group.condition));
  };
  std::vector<Group> graphs;
  std::ranges::copy_if(groups, std::back_inserter(graphs), waits);
  std::erase_if(groups, waits);
  // Graphs that fail for the sake of one operator must find it before they find each other.
  std::vector<Group> joined = join_among(evidence, std::move(groups));
  std::erase_if(
      graphs, [&](const Group& group) { return absorb_into(joined, evidence.vocabulary, group); });
  std::ranges::move(join_among(evidence, std::move(graphs)), std::back_inserter(joined));
  return joined;
}

}  // namespace opsweep::causes
