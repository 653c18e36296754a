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

std::string value_symptom(const Json& worst) {
  std::set<double> errors;
  for (const Json& element : worst) {
    if (!element["expected"].is_number() || !element["actual"].is_number()) {
      return "NaN or infinity is mishandled";
    }
    const double actual = element["actual"];
    errors.insert(actual == std::floor(actual) ? actual - element["expected"].get<double>() : 0);
  }
  const bool by_one = std::ranges::all_of(errors, [](double one) { return std::abs(one) == 1; });
  return by_one ? "values are off by one step" : wrong_values;
}

std::string symptom_of(const Json& failure) {
  const std::string reason = text_of(failure["reason"]);
  const std::string message = first_line(text_of(failure["message"]));
  if (failure.contains("mismatch")) {
    return value_symptom(failure["mismatch"]["worst"]);
  }
  if (reason == "unexpected_fallback" || reason == "beyond_limits" || reason == "refused") {
    const std::string what = reason == "refused"         ? "refused"
                             : reason == "beyond_limits" ? "ran beyond the limits"
                                                         : "fell back inside the limits";
    if (!failure["rule"].is_null()) {
      return fmt::format("{}, at the rule {}", what, text_of(failure["rule"]));
    }
    return message.empty() ? what : what + ": " + outline(message);
  }
  return message.empty() ? reason : reason + ": " + outline(message);
}

Causes::Key key_of(const Review& review, const Json& failure) {
  return {review.standing_of(StoredResult(failure)), symptom_of(failure), failure["op"]};
}

/// What one parameter is in all the failures of a group, and how often passing cases are so too.
struct Trait {
  Json least;
  bool same = true;
  int64_t passing_alike = 0;

  bool holds_for(const Json& value) const {
    return same ? value == least : value.is_number() && least.is_number() && value >= least;
  }
};

/// The failures with one key.
struct Group {
  Cause cause;
  std::map<std::string, Trait> traits;
  int64_t passing = 0;

  void add_failure(const Json& failure) {
    const Json& params = failure["params"];
    if (cause.failures++ == 0) {
      for (const auto& [name, value] : params.items()) {
        traits[name].least = value;
      }
    }
    std::erase_if(traits, [&](const auto& trait) { return !params.contains(trait.first); });
    for (auto& [name, trait] : traits) {
      trait.same = trait.same && params[name] == trait.least;
      trait.least = std::min(trait.least, params[name]);
    }
    if (const std::string id = failure["id"];
        cause.example.empty() ||
        std::ranges::count(id, '=') < std::ranges::count(cause.example, '=')) {
      cause.example = id;
      cause.message = text_of(failure["message"]);
    }
  }

  void add_pass(const Json& params) {
    ++passing;
    for (auto& [name, trait] : traits) {
      trait.passing_alike += params.contains(name) && trait.holds_for(params[name]) ? 1 : 0;
    }
  }

  std::vector<std::string> telling_traits() const {
    constexpr size_t most = 4;
    std::multimap<int64_t, std::string> by_rarity;
    for (const auto& [name, trait] : traits) {
      // A least value is shared by chance far more easily than one value is.
      if (trait.same ? 2 * trait.passing_alike < passing
                     : trait.least.is_number() && 10 * trait.passing_alike < passing) {
        by_rarity.emplace(trait.passing_alike, name + (trait.same ? "=" : ">=") +
                                                   (trait.least.is_string() ? text_of(trait.least)
                                                                            : trait.least.dump()));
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
      [&](const Json& failure) { groups[key_of(review, failure)].add_failure(failure); });
  std::map<std::string, std::vector<Group*>> by_operator;
  for (auto& [key, group] : groups) {
    const auto& [standing, symptom, op] = key;
    group.cause.standing = standing;
    group.cause.symptom = symptom;
    group.cause.operators[op] = group.cause.failures;
    by_operator[op].push_back(&group);
  }
  if (!groups.empty()) {
    review.run.for_each_result([&](const Json& result) {
      if (result["verdict"] == "pass") {
        for (Group* group : by_operator[result["op"]]) {
          group->add_pass(result["params"]);
        }
      }
    });
  }
  return groups;
}

/// What groups must have in common, besides their standing and symptom, to be one cause.
std::string bond_of(const Cause& cause) {
  if (cause.symptom != wrong_values) {
    return "";
  }
  for (const std::string& trait : cause.shared) {
    if (trait.starts_with("type=") || trait.starts_with("data=")) {
      return trait;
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
    auto& [whole, members] = merged[{cause.standing, cause.symptom, bond_of(cause)}];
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

size_t Causes::index_of(const Json& failure) const { return indices_.at(key_of(review_, failure)); }

Json Causes::describe() const {
  Json list = Json::array();
  for (const Cause& cause : list_) {
    list.push_back({{"standing", review_.name_of(cause.standing)},
                    {"title", cause.title()},
                    {"failures", cause.failures},
                    {"example", cause.example}});
  }
  return list;
}

}  // namespace opsweep
