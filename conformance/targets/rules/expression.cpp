#include "conformance/targets/rules/expression.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "conformance/targets/rules/operands.h"

namespace opsweep {
namespace {

using Kind = Expression::Kind;
using List = std::vector<int64_t>;

FeatureValue arithmetic(Kind kind, double a, double b) {
  if (kind >= Kind::divide && b == 0) {
    return {};
  }
  switch (kind) {
    case Kind::add:
      return a + b;
    case Kind::subtract:
      return a - b;
    case Kind::multiply:
      return a * b;
    case Kind::divide:
      return a / b;
    case Kind::floor_divide:
      return std::floor(a / b);
    default:
      return a - b * std::floor(a / b);
  }
}

/// The operands' numbers, with lists spread out; nothing if one is missing or a word.
std::optional<std::vector<double>> numbers_in(const Expression& expression, const Facts& facts) {
  std::vector<double> numbers;
  for (const Expression& operand : expression.operands) {
    const FeatureValue value = evaluate(operand, facts);
    if (const auto* list = std::get_if<List>(&value)) {
      numbers.insert(numbers.end(), list->begin(), list->end());
    } else if (value.number() != nullptr) {
      numbers.push_back(*value.number());
    } else {
      return std::nullopt;
    }
  }
  return numbers;
}

int64_t whole(double number) {
  return std::isnan(number) ? 0 : static_cast<int64_t>(std::clamp(number, -0x1p62, 0x1p62));
}

/// The items, then the two bounds, which follow Python.
List slice(const std::vector<double>& arguments) {
  const int64_t size = std::ssize(arguments) - 2;
  const auto bound = [&](double at) {
    return std::clamp<int64_t>(at < 0 ? whole(at) + size : whole(at), 0, size);
  };
  List items;
  for (int64_t i = bound(arguments[size]); i < bound(arguments.back()); ++i) {
    items.push_back(whole(arguments[i]));
  }
  return items;
}

FeatureValue call(const std::string& function, const std::vector<double>& arguments) {
  if (function == "count") {
    return arguments.size();
  }
  if (function == "sum") {
    return std::accumulate(arguments.begin(), arguments.end(), 0.0);
  }
  if (function == "product") {
    return std::accumulate(arguments.begin(), arguments.end(), 1.0, std::multiplies());
  }
  if (function == "slice") {
    return arguments.size() < 2 ? FeatureValue() : slice(arguments);
  }
  if (function == "sorted") {
    List items;
    std::ranges::transform(arguments, std::back_inserter(items), whole);
    std::ranges::sort(items);
    return items;
  }
  if (arguments.empty()) {
    return {};
  }
  if (function == "min" || function == "max") {
    return function == "min" ? std::ranges::min(arguments) : std::ranges::max(arguments);
  }
  const double x = arguments[0];
  if (function == "align_up") {
    const double step = arguments.back();
    return step > 0 ? std::ceil(x / step) * step : FeatureValue();
  }
  if (function == "power_of_two") {
    int exponent = 0;
    return std::frexp(x, &exponent) == 0.5;
  }
  return function == "abs" ? std::abs(x) : function == "ceil" ? std::ceil(x) : std::floor(x);
}

FeatureValue element(const FeatureValue& list, const FeatureValue& index) {
  const auto* items = std::get_if<List>(&list);
  const double* position = index.number();
  if (items == nullptr || position == nullptr) {
    return {};
  }
  const auto size = static_cast<double>(items->size());
  const double at = *position < 0 ? *position + size : *position;
  return 0 <= at && at < size ? FeatureValue((*items)[static_cast<size_t>(at)]) : FeatureValue();
}

double equality_distance(const Expression& left, const FeatureValue& a, const FeatureValue& b,
                         const Facts& facts) {
  if (a.number() == nullptr || b.number() == nullptr) {
    return a == b ? 0 : 1;
  }
  // The way to a multiple is up: down may break a least size.
  if (left.kind == Kind::modulo && *b.number() == 0 && *a.number() > 0) {
    return *evaluate(left.operands[1], facts).number() - *a.number();
  }
  return std::abs(*a.number() - *b.number());
}

double comparison_distance(const Expression& atom, bool wanted, const Facts& facts) {
  const FeatureValue a = as_compared(atom, evaluate(atom.operands[0], facts));
  if (a.missing()) {
    return 0;
  }
  if (atom.kind == Kind::member) {
    const auto items = items_in(atom.operands[1], facts);
    const auto is_it = [&](const FeatureValue& item) { return as_compared(atom, item) == a; };
    return !items || std::ranges::any_of(*items, is_it) == wanted ? 0 : 1;
  }
  const FeatureValue b = as_compared(atom, evaluate(atom.operands[1], facts));
  if (b.missing()) {
    return 0;
  }
  if (!atom.is_ordering()) {
    const double apart = equality_distance(atom.operands[0], a, b, facts);
    const bool wants_equal = wanted == (atom.kind == Kind::equal);
    if (wants_equal) {
      return apart;
    }
    return apart == 0 ? 1 : 0;
  }
  if (a.number() == nullptr || b.number() == nullptr) {
    return 1;
  }
  const bool wants_less = (atom.kind == Kind::less || atom.kind == Kind::less_equal) == wanted;
  const bool strict = (atom.kind == Kind::less || atom.kind == Kind::greater) == wanted;
  const double excess = (*a.number() - *b.number()) * (wants_less ? 1 : -1);
  return excess < 0 ? 0 : excess + (strict ? 1 : 0);
}

double quantifier_distance(const Expression& quantifier, bool wanted, Facts facts,
                           Override override) {
  const auto items = items_in(quantifier.operands[1], facts);
  if (!items) {
    return 0;
  }
  std::vector<double> distances;
  facts.emplace_back();
  for (const FeatureValue& item : *items) {
    facts.back() = item;
    distances.push_back(distance(quantifier.operands[0], wanted, facts, override));
  }
  if ((quantifier.kind == Kind::all) == wanted) {
    return std::accumulate(distances.begin(), distances.end(), 0.0);
  }
  return distances.empty() ? 1 : std::ranges::min(distances);
}

}  // namespace

FeatureValue as_compared(const Expression& atom, FeatureValue value) {
  if (atom.in_float32 && value.number() != nullptr) {
    constexpr double largest = std::numeric_limits<float>::max();
    return double{static_cast<float>(std::clamp(*value.number(), -largest, largest))};
  }
  return value;
}

std::optional<std::vector<FeatureValue>> items_in(const Expression& list, const Facts& facts) {
  std::vector<FeatureValue> items;
  if (list.kind == Kind::list) {
    for (const Expression& item : list.operands) {
      if (FeatureValue value = evaluate(item, facts); !value.missing()) {
        items.push_back(std::move(value));
      }
    }
    return items;
  }
  const FeatureValue value = evaluate(list, facts);
  if (const auto* numbers = std::get_if<List>(&value)) {
    return std::vector<FeatureValue>(numbers->begin(), numbers->end());
  }
  // Anything else is a list of itself, so that a rule on it is not passed over.
  return value.missing() ? std::nullopt : std::optional(std::vector<FeatureValue>(1, value));
}

FeatureValue evaluate(const Expression& expression, const Facts& facts) {
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.kind) {
    case Kind::literal:
      return expression.value;
    case Kind::feature:
      return facts[expression.slot];
    case Kind::variable:
      return facts.at(facts.size() - 1 - expression.slot);
    case Kind::list: {
      const auto numbers = numbers_in(expression, facts);
      if (!numbers) {
        return {};
      }
      List items;
      std::ranges::transform(*numbers, std::back_inserter(items), whole);
      return items;
    }
    case Kind::index:
      return element(evaluate(operands[0], facts), evaluate(operands[1], facts));
    case Kind::call: {
      const auto arguments = numbers_in(expression, facts);
      return arguments ? call(std::get<std::string>(expression.value), *arguments) : FeatureValue();
    }
    default:
      break;
  }
  if (expression.kind >= Kind::less) {
    return distance(expression, true, facts) == 0;
  }
  const FeatureValue a = evaluate(operands[0], facts);
  const FeatureValue b = evaluate(operands[1], facts);
  return a.number() != nullptr && b.number() != nullptr
             ? arithmetic(expression.kind, *a.number(), *b.number())
             : FeatureValue();
}

double distance(const Expression& condition, bool wanted, const Facts& facts, Override override) {
  if (&condition == override.atom &&
      std::ranges::equal(std::span(facts).last(override.items.size()), override.items)) {
    return override.outcome == wanted ? 0 : 1;
  }
  if (condition.is_quantifier()) {
    return quantifier_distance(condition, wanted, facts, override);
  }
  if (condition.kind == Kind::negation) {
    return distance(condition.operands[0], !wanted, facts, override);
  }
  if (condition.is_logical()) {
    const double a = distance(condition.operands[0], wanted, facts, override);
    const double b = distance(condition.operands[1], wanted, facts, override);
    return (condition.kind == Kind::conjunction) == wanted ? a + b : std::min(a, b);
  }
  if (condition.kind >= Kind::less) {
    return comparison_distance(condition, wanted, facts);
  }
  const FeatureValue truth = evaluate(condition, facts);
  return truth.missing() || (truth != FeatureValue(0)) == wanted ? 0 : 1;
}

void walk(const Expression& expression, const std::function<void(const Expression&)>& visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) {
    walk(operand, visit);
  }
}

}  // namespace opsweep
