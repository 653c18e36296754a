#include "conformance/cases/contents/mentions.h"

#include <algorithm>
#include <set>

#include "conformance/targets/rules/operands.h"

namespace opsweep {
namespace {

using Kind = Expression::Kind;

bool has_part(const Expression& whole, const std::function<bool(const Expression&)>& is_it) {
  return is_it(whole) || std::ranges::any_of(whole.operands, [&](const Expression& operand) {
           return has_part(operand, is_it);
         });
}

bool is_fixed_number(const Expression& expression) {
  return !has_part(expression, [](const Expression& part) {
    return part.kind == Kind::feature || part.kind == Kind::variable;
  });
}

void add_numbers(const Expression& expression, std::set<double>& numbers) {
  if (!is_fixed_number(expression)) {
    for (const Expression& operand : expression.operands) {
      add_numbers(operand, numbers);
    }
    return;
  }
  for (const FeatureValue& item : items_in(expression, {}).value_or(Facts())) {
    if (item.number() != nullptr && std::abs(*item.number()) <= 0x1p53) {
      numbers.insert(*item.number());
    }
  }
}

}  // namespace

bool Mentions::are_indifferent(double low, double high) const {
  return are_plain &&
         std::ranges::none_of(numbers, [&](double each) { return low <= each && each <= high; });
}

Mentions mentions_of(const Row& row, const NamedContent& content) {
  const auto is_it = [&](const Expression& part) {
    return part.kind == Kind::feature && std::ranges::any_of(row.contents, [&](auto& other) {
             return other.slot == part.slot && other.kind == content.kind &&
                    other.tensor == content.tensor;
           });
  };
  Mentions mentions;
  std::set<double> numbers;
  const std::function<void(const Expression&)> visit = [&](const Expression& condition) {
    if (condition.is_logical()) {
      std::ranges::for_each(condition.operands, std::cref(visit));
    } else if (has_part(condition, is_it)) {
      add_numbers(condition, numbers);
      mentions.are_plain = mentions.are_plain && condition.kind >= Kind::less &&
                           std::ranges::all_of(condition.operands, [&](const Expression& operand) {
                             return is_it(operand) || is_fixed_number(operand);
                           });
    }
  };
  const auto visit_rule = [&](const Rule& rule) {
    visit(rule.holds);
    if (rule.when) {
      visit(*rule.when);
    }
  };
  if (row.matches) {
    visit_rule(*row.matches);
  }
  for (const std::optional<Column>* column : {&row.backend, &row.fallback}) {
    if (*column) {
      std::ranges::for_each((*column)->rules, visit_rule);
    }
  }
  mentions.numbers.assign(numbers.begin(), numbers.end());
  return mentions;
}

std::vector<NamedContent> named_contents(const Row& row, NamedContent::Kind kind) {
  std::vector<NamedContent> contents;
  for (const NamedContent& content : row.contents) {
    if (content.kind == kind &&
        std::ranges::count(contents, content.tensor, &NamedContent::tensor) == 0) {
      contents.push_back(content);
    }
  }
  if (contents.size() > 1) {
    const std::vector<Operand>& operands = find_operator(row.op).operands;
    std::ranges::stable_sort(contents, {}, [&](const NamedContent& content) {
      return std::ranges::find(operands, content.tensor, &Operand::name);
    });
  }
  return contents;
}

}  // namespace opsweep
