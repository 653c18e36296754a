#include "conformance/runs/causes/splitting.h"

#include <algorithm>

namespace opsweep::causes {
namespace {

/// Enough for every type and opset that an operator may lack.
constexpr int most_conditions = 40;

/// The sizes of some failures' errors, each with the failure's place.
using SizedPlaces = std::vector<std::pair<double, size_t>>;

/// Cuts slight errors wherever their sizes leave a wide gap.
std::vector<SizedPlaces> by_order_of_size(const Symptom& symptom, SizedPlaces failures) {
  std::ranges::sort(failures);
  const bool may_cut = symptom.harm == Harm::slight_error && !symptom.is_rounding;
  std::vector<SizedPlaces> orders(1);
  for (size_t i = 0; i < failures.size(); ++i) {
    if (may_cut && orders.back().size() > 1 && i + 1 < failures.size() &&
        failures[i].first > slight_error_span * failures[i - 1].first) {
      orders.emplace_back();
    }
    orders.back().push_back(failures[i]);
  }
  return orders;
}

void split_by_conditions(const Vocabulary& vocabulary, const Symptom& symptom, Contrast rest,
                         std::vector<Group>& groups) {
  for (int count = 0; count < most_conditions; ++count) {
    // A stray pass does not excuse a wrong kernel, but it does show what a device takes.
    const Fit of_all = fit_of({}, {rest});
    if (symptom.harm >= Harm::wrong_placement ? of_all.free == 0 : of_all.is_clean()) {
      groups.emplace_back(std::move(rest), Condition());
      return;
    }
    const std::optional<Condition> condition = learn_condition(vocabulary, symptom, {rest});
    if (!condition) {
      break;
    }
    const CaseSet met = rest.cases->among(rest.failing, *condition);
    groups.emplace_back(Contrast{rest.cases, met, rest.free}, condition);
    rest.failing = rest.failing - met;
    if (rest.failing.count() == 0) {
      return;
    }
  }
  groups.emplace_back(std::move(rest), std::nullopt);
}

}  // namespace

std::vector<Group> split_failures(const Vocabulary& vocabulary, const OperatorCases& cases) {
  std::map<std::tuple<Standing, Symptom, std::string>, SizedPlaces> kinds;
  for (const auto& [place, failure] : cases.failures) {
    // Any node of a graph may be the one that stops it, and only the message says which.
    const bool goes_by_message = cases.are_graphs && failure.symptom.harm >= Harm::crash;
    kinds[{failure.standing, failure.symptom, goes_by_message ? failure.marks.at(0) : ""}]
        .emplace_back(failure.size, place);
  }
  std::vector<Group> groups;
  for (const auto& [kind, failures] : kinds) {
    const Symptom& symptom = std::get<Symptom>(kind);
    for (const SizedPlaces& order : by_order_of_size(symptom, failures)) {
      CaseSet failing(cases.size());
      for (const auto& [size, place] : order) {
        failing.add(place);
      }
      const CaseSet free = cases.free_of(symptom, order[order.size() / 2].first) - failing;
      split_by_conditions(vocabulary, symptom, {&cases, failing, free}, groups);
    }
  }
  return groups;
}

}  // namespace opsweep::causes
