#include "conformance/runs/causes/title.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace opsweep::causes {
namespace {

/// When a group's cases fail.
struct Explanation {
  /// A failure meets one of these. There are none if nothing tells it from a pass.
  std::vector<Condition> alternatives;
  /// Of the failures, the share that meets one; and of the cases that do, the share that fails.
  double coverage = 1;
  double precision = 1;
};

Explanation explain(const Vocabulary& vocabulary, const Group& group) {
  constexpr size_t most_alternatives = 2;
  std::vector<Contrast> rest = group.contrasts();
  // Graphs have other traits, and are here for their operators' sake.
  if (!group.has_only_graphs()) {
    std::erase_if(rest, [](const Contrast& contrast) { return contrast.cases->are_graphs; });
  }
  const Fit all = fit_of({}, rest);
  if (all.free == 0 || (all.is_clean() && group.symptom().harm < Harm::wrong_placement)) {
    return {};
  }
  Explanation found;
  Fit met;
  const bool is_gap = group.is_clean && vocabulary.names_a_gap(*group.condition) &&
                      fit_of(*group.condition, rest).failing == all.failing;
  while (found.alternatives.size() < most_alternatives && met.failing < all.failing) {
    const std::optional<Condition> condition =
        is_gap ? group.condition : learn_condition(vocabulary, group.symptom(), rest);
    const Fit fit = condition ? fit_of(*condition, rest) : Fit();
    // A second alternative earns its words only by being clean, and by explaining much.
    constexpr int64_t least_one_in = 10;
    const bool earns_words = fit.is_clean() && fit.failing * least_one_in >= all.failing;
    if (!condition || (met.failing > 0 && !earns_words)) {
      break;
    }
    found.alternatives.push_back(*condition);
    met.failing += fit.failing;
    met.free += fit.free;
    for (Contrast& contrast : rest) {
      contrast.failing = contrast.failing - contrast.cases->among(contrast.failing, *condition);
    }
  }
  if (2 * met.failing < all.failing) {
    return {.precision = all.precision()};
  }
  found.coverage = static_cast<double>(met.failing) / static_cast<double>(all.failing);
  found.precision = met.precision();
  return found;
}

/// Whether no other operator of the run is free of the fault under the same condition.
bool holds_everywhere(const Evidence& evidence, const Group& group, const Condition& condition) {
  return std::ranges::none_of(evidence.operators, [&](const auto& entry) {
    const OperatorCases& cases = entry.second;
    return !group.has_operator(cases.name) &&
           cases.among(cases.free_of(group.symptom(), group.typical_size()), condition).count() > 0;
  });
}

/// "Conv, Gemm, MatMul and 2 more", those with the most failures first.
std::string operators_of(const Group& group) {
  constexpr size_t most_named = 4;
  std::vector<std::tuple<bool, int64_t, std::string>> sorted;
  for (const Contrast& contrast : group.contrasts()) {
    sorted.emplace_back(contrast.cases->are_graphs, -contrast.failing.count(),
                        contrast.cases->name);
  }
  std::ranges::sort(sorted);
  std::vector<std::string> names;
  for (const auto& [are_graphs, failures, name] : sorted) {
    names.push_back(name);
  }
  if (names.size() > most_named + 1) {
    names.resize(most_named);
    names.push_back(fmt::format("{} more", sorted.size() - most_named));
  }
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : fmt::format("{} and {}", fmt::join(names, ", "), last);
}

std::string size_text(double size) {
  const std::string rounded = fmt::format("{:.2g}", 100 * size);
  if (size >= 100) {
    return fmt::format("{:.2g} times the largest value", size);
  }
  return size < 1e-6 ? fmt::format("{:.1g} of the largest value", size)
                     : fmt::format("{:g}%", std::stod(rounded));
}

std::string error_text(const Group& group) {
  const double size = group.typical_size();
  if (group.symptom().is_rounding) {
    const auto by_one = [](const Failure* failure) { return failure->steps <= 1; };
    return std::ranges::all_of(group.failures(), by_one) ? "off by one step"
                                                         : "off by a step or two";
  }
  if (std::isinf(size)) {
    return "wrong in NaN or infinity";
  }
  if (size == 0) {
    return "wrong in the sign of zero or the last bit";
  }
  return fmt::format("off by {}{}", group.is_uniform() ? "" : "about ", size_text(size));
}

std::string symptom_text(const Group& group) {
  const Symptom& symptom = group.symptom();
  if (symptom.has_size() || symptom.harm == Harm::wrong_shape) {
    return (symptom.has_size() ? error_text(group) : symptom.detail) +
           (symptom.reason == Reason::flaky ? ", in only some runs of a case" : "");
  }
  static const std::map<Reason, std::string> texts{
      {Reason::crash, "crashes"},
      {Reason::timeout, "hangs"},
      {Reason::refused, "refused"},
      {Reason::unexpected_fallback, "falls back"},
      {Reason::beyond_limits, "runs beyond the documented limits"},
      {Reason::placement_unknown, "the placement is unknown"},
      {Reason::unreadable_output, "there is no readable output"},
      {Reason::flaky, "fails in only some runs of a case"},
      {Reason::wrote_inputs, "writes to its inputs"}};
  return texts.contains(symptom.reason) ? texts.at(symptom.reason)
                                        : std::string(name_of(symptom.reason));
}

}  // namespace

std::string title_of(const Evidence& evidence, const Group& group) {
  const Vocabulary& vocabulary = evidence.vocabulary;
  const auto [alternatives, coverage, precision] = explain(vocabulary, group);
  const std::string operators = operators_of(group);
  const bool is_refusal = group.symptom().harm == Harm::refusal;
  const std::string what = fmt::format(
      "{}{}", symptom_text(group),
      precision < clean_precision ? fmt::format(", in {:.0f}% of cases", std::ceil(100 * precision))
                                  : "");
  if (alternatives.empty()) {
    return is_refusal && precision == 1 ? fmt::format("{} {} refused", operators,
                                                      group.contrasts().size() > 1 ? "are" : "is")
                                        : fmt::format("{}: {}", operators, what);
  }
  std::vector<std::string> texts;
  for (const Condition& condition : alternatives) {
    texts.push_back(vocabulary.spell(condition));
  }
  const bool has_commas =
      std::ranges::any_of(alternatives, [](auto& one) { return one.size() > 1; });
  const std::string when = fmt::format("{}{}", coverage < 0.9 ? "mostly " : "",
                                       fmt::join(texts, has_commas ? "; or " : " or "));
  const bool is_whole = alternatives.size() == 1 && coverage == 1;
  const bool is_general = is_whole && holds_everywhere(evidence, group, alternatives[0]);
  if (is_refusal && is_whole && precision == 1 && vocabulary.names_a_gap(alternatives[0])) {
    return fmt::format("{} is refused{}", when, is_general ? "" : " by " + operators);
  }
  // A few operators are worth naming even if they are all that the condition applies to.
  constexpr size_t many = 6;
  return fmt::format("{}, {}: {}",
                     is_general && group.contrasts().size() >= many ? "Every operator" : operators,
                     when, what);
}

}  // namespace opsweep::causes
