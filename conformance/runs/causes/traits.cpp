#include "conformance/runs/causes/traits.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "conformance/runs/excerpt.h"
#include "conformance/targets/patterns/pattern_reader.h"
#include "core/text.h"

namespace opsweep::causes {
namespace {

using Numbers = std::map<std::string, int64_t>;

/// A fault seldom cares which axis of a window has the stride or the padding.
void add_window_traits(const CaseLabel& label, Numbers& numbers) {
  for (const std::string knob : {"kernel", "stride", "dilation", "pad"}) {
    std::vector<int64_t> values;
    for (const char* axis : {"_d", "_h", "_w"}) {
      if (const auto* value = std::get_if<int64_t>(label.parameter(knob + axis))) {
        values.push_back(*value);
      }
    }
    if (values.empty()) {
      continue;
    }
    const auto [least, most] = std::ranges::minmax(values);
    numbers["largest " + knob] = most;
    if (least == most && label.parameter(knob) == nullptr) {
      numbers[knob] = most;
    }
  }
}

void add_shape_traits(const std::string& tensor, const Shape& shape, Numbers& numbers) {
  numbers[tensor + " elements"] = element_count(shape);
  if (!shape.empty()) {
    numbers[tensor + "'s last axis"] = shape.back();
  }
  if (shape.size() > 1) {
    numbers[tensor + "'s first axis"] = shape[0];
    numbers[tensor + "'s second axis"] = shape[1];
  }
}

Trait::Kind kind_of_parameter(const std::string& name) {
  static const std::map<std::string, Trait::Kind> kinds{
      {"data", Trait::data}, {"opset", Trait::opset}, {"rank", Trait::common}};
  return kinds.contains(name) ? kinds.at(name) : Trait::knob;
}

std::optional<DataSet> data_set_of(const CaseLabel& label) {
  const auto* name = std::get_if<std::string>(label.parameter("data"));
  return name != nullptr ? parse_data_set(*name) : std::nullopt;
}

}  // namespace

bool Test::admits(int64_t own) const {
  switch (relation) {
    case equal:
      return own == value;
    case at_least:
      return own >= value;
    case at_most:
      return own <= value;
    case unequal:
      return own != value;
    case multiple:
      return own % value == 0;
    case no_multiple:
      return own % value != 0;
  }
  return false;
}

std::vector<std::string> operators_in(const CaseLabel& label) {
  std::vector<std::string> names;
  if (const auto* list = std::get_if<std::string>(label.parameter("operators"))) {
    names = list_items(*list, ',');
  }
  return names;
}

bool has_edge_data(const CaseLabel& label) {
  using enum DataSet;
  constexpr std::array edges{extremes, large, large_positive, large_negative, subnormal, special};
  return std::ranges::count(edges, data_set_of(label).value_or(random)) > 0;
}

Fact Vocabulary::fact(Trait::Kind kind, const std::string& name, const Parameter& value) {
  const auto* word = std::get_if<std::string>(&value);
  const auto [trait, is_new] =
      trait_numbers_.try_emplace({kind, name, word != nullptr}, static_cast<int>(traits_.size()));
  if (is_new) {
    traits_.push_back(trait->first);
  }
  if (word == nullptr) {
    return {trait->second, std::get<int64_t>(value)};
  }
  const auto [number, is_new_word] = word_numbers_.try_emplace(*word, std::ssize(words_));
  if (is_new_word) {
    words_.push_back(*word);
  }
  return {trait->second, number->second};
}

std::vector<Fact> Vocabulary::facts_of(const CaseLabel& label) {
  std::vector<Fact> facts{fact(Trait::type, "type", label.dtype)};
  if (const std::optional<DType> type = parse_dtype(label.dtype)) {
    facts.push_back(fact(Trait::family, "types", is_float(*type) ? "float" : "integer"));
  }
  facts.push_back(fact(Trait::family, "data", has_edge_data(label) ? "extreme" : "ordinary"));
  for (const auto& [name, value] : label.params) {
    const auto* word = std::get_if<std::string>(&value);
    if (name == near_miss_knob && word != nullptr) {
      // Its kind means the same in every pattern, while its place does not.
      facts.push_back(fact(Trait::knob, name, word->substr(0, word->find(':'))));
      facts.push_back(fact(Trait::derived, name, value));
    } else if (name != "type" && name != "operators") {
      facts.push_back(fact(kind_of_parameter(name), name, value));
    }
  }
  if (label.inferences.value_or(1) > 1) {
    facts.push_back(fact(Trait::common, "inferences", std::string("repeated")));
  }
  if (!label.rule.empty()) {
    facts.push_back(fact(Trait::rule, "rule", label.rule));
  }
  Numbers derived;
  add_window_traits(label, derived);
  if (label.shapes) {
    add_shape_traits("input", label.shapes->input, derived);
    add_shape_traits("output", label.shapes->output, derived);
    derived["output rank"] = std::ssize(label.shapes->output);
    if (label.parameter("rank") == nullptr) {
      facts.push_back(fact(Trait::common, "rank", std::ssize(label.shapes->input)));
    }
  }
  for (const auto& [name, value] : derived) {
    facts.push_back(fact(Trait::derived, name, value));
  }
  Numbers nodes;
  for (const std::string& op : operators_in(label)) {
    ++nodes[op];
  }
  for (const auto& [op, count] : nodes) {
    facts.push_back(fact(Trait::nodes, op, count));
  }
  return facts;
}

double Vocabulary::cost_of(const Test& test) const {
  // A trait costs what it takes to pick it from those of its kind, of which knobs are the most.
  constexpr std::array kind_costs{2.0, 3.0, 3.5, 4.0, 4.4, 5.0, 5.5, 6.5, 4.0};
  constexpr std::array relation_costs{0.0, 0.25, 0.75, 1.5, 2.5, 2.0};
  // Hardware has limits at large sizes, and seldom a fault at just one of them.
  constexpr int64_t largest_mode = 8;
  constexpr double lone_size_cost = 3;
  const Trait& own = trait(test.trait);
  const bool is_lone_size = !own.is_word && own.kind != Trait::opset &&
                            (test.relation == Test::equal || test.relation == Test::unequal) &&
                            test.value > largest_mode;
  return kind_costs.at(own.kind) + relation_costs.at(test.relation) +
         (is_lone_size ? lone_size_cost : 0);
}

double Vocabulary::cost_of(const Condition& condition) const {
  double cost = 0;
  for (const Test& test : condition) {
    cost += cost_of(test);
  }
  return cost;
}

bool Vocabulary::names_a_gap(const Condition& condition) const {
  return condition.size() == 1 && condition[0].relation == Test::equal &&
         trait(condition[0].trait).kind <= Trait::opset;
}

std::string Vocabulary::spell(const Test& test) const {
  const Trait& own = trait(test.trait);
  if (own.kind == Trait::nodes) {
    return test.value == 1 ? "with " + own.name
                           : fmt::format("with {} or more {}", test.value, own.name);
  }
  if (!own.is_word) {
    constexpr std::array signs{"", ">= ", "<= ", "not ", "a multiple of ", "not a multiple of "};
    return fmt::format("{} {}{}", own.name, signs.at(test.relation), test.value);
  }
  const std::string word = shortened(words_[test.value], 60);
  const bool is_equal = test.relation == Test::equal;
  switch (own.kind) {
    case Trait::type:
      return (is_equal ? "" : "not ") + word;
    case Trait::data:
    case Trait::family:
      return fmt::format("{}{} {}", is_equal ? "" : "not ", word, own.name);
    case Trait::rule:
      return "at the limit " + word;
    default:
      return fmt::format("{} {}{}", own.name, is_equal ? "" : "not ", word);
  }
}

std::string Vocabulary::spell(Condition condition) const {
  std::ranges::sort(condition, {},
                    [&](const Test& test) { return std::pair(trait(test.trait), test.relation); });
  std::vector<std::string> parts;
  for (const Test& test : condition) {
    parts.push_back(spell(test));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace opsweep::causes
