#include "conformance/runs/causes/causes.h"

#include <algorithm>

#include "conformance/runs/causes/joining.h"
#include "conformance/runs/causes/splitting.h"
#include "conformance/runs/causes/title.h"

namespace opsweep {
namespace {

using causes::Failure;
using causes::Group;

std::vector<Group> groups_in(const causes::Evidence& evidence) {
  std::map<std::pair<Standing, causes::Symptom>, std::vector<Group>> pieces;
  for (const auto& [name, cases] : evidence.operators) {
    for (Group& group : split_failures(evidence.vocabulary, cases)) {
      pieces[{group.standing(), group.symptom()}].push_back(std::move(group));
    }
  }
  std::vector<Group> groups;
  for (auto& [kind, own] : pieces) {
    std::ranges::move(join_groups(evidence, std::move(own)), std::back_inserter(groups));
  }
  return groups;
}

/// The least is the most urgent.
auto urgency_of(const Group& group) {
  const causes::Symptom& symptom = group.symptom();
  // An error that needs extreme data does less harm than any gross one that ordinary data meet.
  const bool needs_edge_data = symptom.harm == Harm::gross_error && group.needs_edge_data();
  return std::tuple(group.standing(), symptom.harm, needs_edge_data, -group.typical_size(),
                    -group.size());
}

const Failure& example_of(const Group& group) {
  const double typical = group.typical_size();
  return **std::ranges::min_element(group.failures(), {}, [&](const Failure* failure) {
    const bool is_typical = failure->size <= 2 * typical && 2 * failure->size >= typical;
    return std::tuple(!failure->operators.empty(), !is_typical, failure->has_edge_data,
                      std::ranges::count(failure->id, '='), std::string_view(failure->id));
  });
}

Cause cause_of(const causes::Evidence& evidence, const Group& group) {
  const Failure& example = example_of(group);
  Cause cause{.standing = group.standing(),
              .harm = group.symptom().harm,
              .title = title_of(evidence, group),
              .failures = group.size(),
              .example = example.id,
              .message = example.message};
  for (const causes::Contrast& contrast : group.contrasts()) {
    cause.operators[contrast.cases->name] = contrast.failing.count();
  }
  if (group.symptom().has_size()) {
    cause.size = group.typical_size();
  }
  return cause;
}

}  // namespace

Causes::Causes(const Review& review) : review_(review) {
  const causes::Evidence evidence(review);
  std::vector<Group> groups = groups_in(evidence);
  std::ranges::stable_sort(groups, {}, urgency_of);
  for (const Group& group : groups) {
    for (const Failure* failure : group.failures()) {
      indices_[failure->id] = list_.size();
    }
    list_.push_back(cause_of(evidence, group));
  }
}

std::vector<CauseRecord> Causes::records() const {
  std::vector<CauseRecord> records;
  for (const Cause& cause : list_) {
    records.push_back({std::string(review_.name_of(cause.standing)), cause.title, cause.failures,
                       cause.example, std::string(name_of(cause.harm)), cause.operators,
                       cause.size});
  }
  return records;
}

}  // namespace opsweep
