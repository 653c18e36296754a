#include "conformance/runs/causes/group.h"

#include <algorithm>
#include <cmath>

namespace opsweep::causes {
namespace {

bool are_within(double factor, double one, double other) {
  return std::max(one, other) <= factor * std::min(one, other);
}

}  // namespace

Group::Group(Contrast contrast, std::optional<Condition> own_condition)
    : condition(std::move(own_condition)), contrasts_{std::move(contrast)} {
  is_clean = condition && fit_of(*condition, contrasts_).is_clean();
  for (const size_t place : contrasts_[0].failing.places()) {
    const Failure& failure = contrasts_[0].cases->failures.at(place);
    failures_.push_back(&failure);
    sizes_.push_back(failure.size);
    for (const std::string& mark : failure.marks) {
      ++marks_[mark];
    }
  }
  std::ranges::sort(sizes_);
}

void Group::absorb(const Group& other) {
  for (const Contrast& contrast : other.contrasts_) {
    const auto own = std::ranges::find(contrasts_, contrast.cases, &Contrast::cases);
    if (own == contrasts_.end()) {
      contrasts_.push_back(contrast);
    } else {
      own->failing = own->failing | contrast.failing;
      own->free = (own->free & contrast.free) - own->failing;
    }
  }
  failures_.insert(failures_.end(), other.failures_.begin(), other.failures_.end());
  const auto added = sizes_.insert(sizes_.end(), other.sizes_.begin(), other.sizes_.end());
  std::ranges::inplace_merge(sizes_, added);
  for (const auto& [mark, count] : other.marks_) {
    marks_[mark] += count;
  }
}

bool Group::has_operator(const std::string& name) const {
  return std::ranges::any_of(contrasts_, [&](auto& one) { return one.cases->name == name; });
}

bool Group::has_only_graphs() const {
  return std::ranges::all_of(contrasts_, [](auto& one) { return one.cases->are_graphs; });
}

bool Group::needs_edge_data() const {
  return is_most(std::ranges::count_if(failures_, &Failure::has_edge_data), size());
}

std::string Group::fingerprint() const {
  std::map<std::string, int64_t> counts{{"", 1}};
  for (const Failure* failure : failures_) {
    counts[failure->fingerprint] += failure->fingerprint.empty() ? 0 : 1;
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

bool Group::is_uniform() const {
  return are_within(1.1, sizes_[sizes_.size() / 4], sizes_[sizes_.size() * 3 / 4]);
}

double Group::share_with(const std::string& mark) const {
  return marks_.contains(mark) ? static_cast<double>(marks_.at(mark)) / static_cast<double>(size())
                               : 0;
}

bool Group::has_a_mark_unlike(const Group& other) const {
  return std::ranges::any_of(marks_, [&](const auto& entry) {
    return share_with(entry.first) >= 0.7 && other.share_with(entry.first) <= 0.1;
  });
}

Group::Likeness Group::likeness_to(const Group& other) const {
  bool has_same_size = false;
  if (symptom().has_size() && !symptom().is_rounding) {
    const bool are_uniform = is_uniform() && other.is_uniform();
    const bool are_several = std::min(size(), other.size()) >= 3;
    const auto is_within = [&](double factor) {
      return are_within(factor, typical_size(), other.typical_size());
    };
    // Above the whole value, the size of an error says little of its cause.
    if ((symptom().harm == Harm::slight_error && !is_within(slight_error_span)) ||
        (are_uniform && are_several && !is_within(1.5))) {
      return Likeness::apart;
    }
    has_same_size = are_uniform && are_several && is_within(1.1) && std::isfinite(typical_size());
  }
  const bool shares_a_mark = std::ranges::any_of(marks_, [&](const auto& entry) {
    return share_with(entry.first) >= 0.5 && other.share_with(entry.first) >= 0.25;
  });
  if (!shares_a_mark && (has_a_mark_unlike(other) || other.has_a_mark_unlike(*this))) {
    return Likeness::different;
  }
  return shares_a_mark || has_same_size ? Likeness::alike : Likeness::undecided;
}

}  // namespace opsweep::causes
