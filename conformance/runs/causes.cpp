#include "conformance/runs/causes.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "conformance/runs/excerpt.h"

namespace opsweep {
namespace {

const std::string wrong_values = "values are wrong";

/// With each number as #, so that messages that differ only in sizes or addresses are one.
std::string outline(const std::string& line) {
  std::string text;
  bool in_number = false;
  for (const unsigned char letter : line) {
    const bool starts =
        std::isdigit(letter) != 0 &&
        (text.empty() || std::isalnum(static_cast<unsigned char>(text.back())) == 0);
    if (in_number && (std::isxdigit(letter) != 0 || letter == 'x')) {
      continue;
    }
    in_number = starts;
    text += starts ? '#' : static_cast<char>(letter);
  }
  return shortened(text, 120);
}

std::string value_symptom(const std::vector<WrongElement>& worst) {
  bool by_one = true;
  for (const auto& [index, expected, actual, bound] : worst) {
    if (!std::isfinite(expected) || !std::isfinite(actual)) {
      return "NaN or infinity is mishandled";
    }
    by_one = by_one && actual == std::floor(actual) && std::abs(actual - expected) == 1;
  }
  return by_one ? "values are off by one step" : wrong_values;
}

/// Empty unless the reason is a matter of placement.
std::string_view misplacement(Reason reason) {
  switch (reason) {
    case Reason::refused:
      return "refused";
    case Reason::beyond_limits:
      return "ran beyond the limits";
    case Reason::unexpected_fallback:
      return "fell back inside the limits";
    default:
      return "";
  }
}

std::string symptom_of(const Result& failure) {
  if (failure.mismatch) {
    return value_symptom(failure.mismatch->worst);
  }
  const std::string_view misplaced = misplacement(failure.reason);
  if (!misplaced.empty() && !failure.rule.empty()) {
    return fmt::format("{}, at the rule {}", misplaced, failure.rule);
  }
  const std::string what(misplaced.empty() ? name_of(failure.reason) : misplaced);
  const std::string message = first_line(failure.message);
  return message.empty() ? what : what + ": " + outline(message);
}

Causes::Key key_of(const Review& review, const Result& failure) {
  return {review.standing_of(failure), symptom_of(failure), failure.op};
}

bool is_number(const Parameter& parameter) { return std::holds_alternative<int64_t>(parameter); }

/// What one parameter is in all the failures of a group, and how often passing cases are so too.
struct Trait {
  Parameter least;
  bool same = true;
  int64_t passing_alike = 0;

  std::string text(const std::string& name) const {
    return name + (same ? "=" : ">=") + to_string(least);
  }
  bool holds_for(const Parameter& value) const {
    return same ? value == least : is_number(value) && is_number(least) && value >= least;
  }
};

/// The failures with one key.
struct Group {
  Cause cause;
  std::map<std::string, Trait> traits;
  int64_t passing = 0;

  void add_failure(const Result& failure) {
    if (cause.failures++ == 0) {
      for (const auto& [name, value] : failure.params) {
        traits[name].least = value;
      }
    }
    std::erase_if(traits, [&](auto& trait) { return failure.parameter(trait.first) == nullptr; });
    for (auto& [name, trait] : traits) {
      const Parameter& value = *failure.parameter(name);
      trait.same = trait.same && value == trait.least;
      trait.least = std::min(trait.least, value);
    }
    if (cause.example.empty() ||
        std::ranges::count(failure.id, '=') < std::ranges::count(cause.example, '=')) {
      cause.example = failure.id;
      cause.message = failure.message;
    }
  }

  void add_pass(const Result& pass) {
    ++passing;
    for (auto& [name, trait] : traits) {
      const Parameter* value = pass.parameter(name);
      trait.passing_alike += value != nullptr && trait.holds_for(*value) ? 1 : 0;
    }
  }

  std::vector<std::string> telling_traits() const {
    constexpr size_t most = 4;
    std::multimap<int64_t, std::string> by_rarity;
    for (const auto& [name, trait] : traits) {
      // A least value is shared by chance far more easily than one value is.
      if (trait.same ? 2 * trait.passing_alike < passing
                     : is_number(trait.least) && 10 * trait.passing_alike < passing) {
        by_rarity.emplace(trait.passing_alike, trait.text(name));
      }
    }
    std::vector<std::string> texts;
    for (auto one = by_rarity.begin(); one != by_rarity.end() && texts.size() < most; ++one) {
      texts.push_back(one->second);
    }
    return texts;
  }
};

std::map<Causes::Key, Group> group_by_key(const Review& review) {
  std::map<Causes::Key, Group> groups;
  review.run.for_each_failure(
      [&](const Result& failure) { groups[key_of(review, failure)].add_failure(failure); });
  std::map<std::string, std::vector<Group*>> by_operator;
  for (auto& [key, group] : groups) {
    const auto& [standing, symptom, op] = key;
    group.cause.standing = standing;
    group.cause.symptom = symptom;
    group.cause.operators[op] = group.cause.failures;
    by_operator[op].push_back(&group);
  }
  if (!groups.empty()) {
    review.run.for_each_result([&](const Result& result) {
      if (result.verdict == Verdict::pass) {
        for (Group* group : by_operator[result.op]) {
          group->add_pass(result);
        }
      }
    });
  }
  return groups;
}

/// What groups must have in common, besides their standing and symptom, to be one cause.
std::string bond_of(const Group& group) {
  const Cause& cause = group.cause;
  if (cause.symptom != wrong_values) {
    return "";
  }
  for (const std::string& trait : cause.shared) {
    for (const char* name : {"type", "data"}) {
      if (group.traits.contains(name) && trait == group.traits.at(name).text(name)) {
        return trait;
      }
    }
  }
  return cause.operators.begin()->first;
}

void absorb(Cause& cause, const Cause& other) {
  std::erase_if(cause.shared,
                [&](const auto& trait) { return std::ranges::count(other.shared, trait) == 0; });
  cause.operators.insert(other.operators.begin(), other.operators.end());
  cause.failures += other.failures;
}

}  // namespace

std::string Cause::title() const {
  constexpr size_t most_named = 4;
  std::vector<std::string> names;
  for (auto op = operators.begin(); op != operators.end() && names.size() < most_named; ++op) {
    names.push_back(op->first);
  }
  const size_t more = operators.size() - names.size();
  return fmt::format("{}{}: {}{}", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "", symptom,
                     shared.empty() ? "" : fmt::format(" ({})", fmt::join(shared, ", ")));
}

Causes::Causes(const Review& review) : review_(review) {
  std::map<Key, std::pair<Cause, std::vector<Key>>> merged;
  for (auto& [key, group] : group_by_key(review)) {
    Cause& cause = group.cause;
    cause.shared = group.telling_traits();
    auto& [whole, members] = merged[{cause.standing, cause.symptom, bond_of(group)}];
    if (members.empty()) {
      whole = cause;
    } else {
      absorb(whole, cause);
    }
    members.push_back(key);
  }
  std::multimap<std::pair<Standing, int64_t>, const Key*> by_urgency;
  for (const auto& [key, entry] : merged) {
    by_urgency.emplace(std::pair(entry.first.standing, -entry.first.failures), &key);
  }
  for (const auto& [urgency, key] : by_urgency) {
    for (const Key& member : merged[*key].second) {
      indices_[member] = list_.size();
    }
    list_.push_back(merged[*key].first);
  }
}

size_t Causes::index_of(const Result& failure) const {
  return indices_.at(key_of(review_, failure));
}

std::vector<CauseRecord> Causes::records() const {
  std::vector<CauseRecord> records;
  for (const Cause& cause : list_) {
    records.push_back({std::string(review_.name_of(cause.standing)), cause.title(), cause.failures,
                       cause.example});
  }
  return records;
}

}  // namespace opsweep
