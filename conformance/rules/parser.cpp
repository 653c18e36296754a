#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>

#include "conformance/rules/expression.h"
#include "core/error.h"

namespace opsweep {
namespace {

using Kind = Expression::Kind;
using Symbols = std::initializer_list<std::pair<std::string_view, Kind>>;

const std::vector<std::string> functions{"abs", "ceil", "count",       "floor",
                                         "max", "min",  "power_of_two"};

bool is_name_part(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

/// Recursive descent, with Python's precedence.
class Parser {
 public:
  Parser(std::string_view text, const SlotFinder& slot_of) : text_(text), slot_of_(slot_of) {}

  Expression parse() {
    Expression rule = disjunction();
    if (start() != text_.size()) {
      fail("an operator or the end");
    }
    return rule;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) {
    throw InputError("expected {} at column {} of \"{}\"", expected, start() + 1, text_);
  }

  /// Skips white space, and returns where the next token begins.
  size_t start() {
    return position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
  }

  bool take(std::string_view token) {
    const size_t end = start() + token.size();
    const bool runs_on =
        is_name_part(token.back()) && end < text_.size() && is_name_part(text_[end]);
    if (!text_.substr(position_).starts_with(token) || runs_on) {
      return false;
    }
    position_ = consumed_ = end;
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) {
      fail(fmt::format("'{}'", token));
    }
  }

  std::optional<std::pair<std::string_view, Kind>> take_any(Symbols symbols) {
    const auto* found =
        std::ranges::find_if(symbols, [&](auto& symbol) { return take(symbol.first); });
    return found == symbols.end() ? std::nullopt : std::optional(*found);
  }

  Expression node(Kind kind, size_t begin, std::vector<Expression> operands = {},
                  FeatureValue value = {}) const {
    return {kind, std::string(text_.substr(begin, consumed_ - begin)), std::move(operands),
            std::move(value)};
  }

  Expression pair(Kind kind, size_t begin, Expression left, Expression right) const {
    Expression result = node(kind, begin);
    result.operands.push_back(std::move(left));
    result.operands.push_back(std::move(right));
    return result;
  }

  Expression chain(Symbols symbols, Expression (Parser::*operand)()) {
    const size_t begin = start();
    Expression left = (this->*operand)();
    while (const auto symbol = take_any(symbols)) {
      Expression right = (this->*operand)();
      left = pair(symbol->second, begin, std::move(left), std::move(right));
    }
    return left;
  }

  Expression nested(Expression (Parser::*inner)()) {
    if (++depth_ > deepest_rule) {
      throw InputError("the rule is nested more than {} deep", deepest_rule);
    }
    Expression result = (this->*inner)();
    --depth_;
    return result;
  }

  Expression disjunction() { return chain({{"or", Kind::disjunction}}, &Parser::conjunction); }
  Expression conjunction() { return chain({{"and", Kind::conjunction}}, &Parser::negation); }
  Expression sum() { return chain({{"+", Kind::add}, {"-", Kind::subtract}}, &Parser::product); }
  Expression product() {
    return chain({{"*", Kind::multiply},
                  {"//", Kind::floor_divide},
                  {"/", Kind::divide},
                  {"%", Kind::modulo}},
                 &Parser::indexed);
  }

  Expression negation() {
    const size_t begin = start();
    if (!take("not")) {
      return comparison();
    }
    const Expression operand = nested(&Parser::negation);
    return node(Kind::negation, begin, {operand});
  }

  /// a < b < c means a < b and b < c.
  Expression comparison() {
    const size_t begin = start();
    Expression left = sum();
    const bool negated = take("not");
    if (negated) {
      expect("in");
    }
    if (negated || take("in")) {
      Expression items = sum();
      if (items.kind != Kind::list) {
        fail("a list in brackets after 'in'");
      }
      const Expression member = pair(Kind::member, begin, std::move(left), std::move(items));
      return negated ? node(Kind::negation, begin, {member}) : member;
    }
    std::optional<Expression> result;
    while (const auto symbol = take_any({{"<=", Kind::less_equal},
                                         {"<", Kind::less},
                                         {">=", Kind::greater_equal},
                                         {">", Kind::greater},
                                         {"==", Kind::equal},
                                         {"!=", Kind::not_equal}})) {
      Expression right = sum();
      Expression atom{symbol->second,
                      fmt::format("{} {} {}", left.text, symbol->first, right.text),
                      {left, right}};
      result = result ? pair(Kind::conjunction, begin, std::move(*result), std::move(atom)) : atom;
      left = std::move(right);
    }
    return result ? std::move(*result) : std::move(left);
  }

  Expression indexed() {
    const size_t begin = start();
    Expression list = primary();
    if (!take("[")) {
      return list;
    }
    Expression index = nested(&Parser::sum);
    expect("]");
    return pair(Kind::index, begin, std::move(list), std::move(index));
  }

  std::vector<Expression> items_until(std::string_view closer) {
    std::vector<Expression> items;
    while (!take(closer)) {
      items.push_back(nested(&Parser::sum));
      if (!take(",")) {
        expect(closer);
        break;
      }
    }
    return items;
  }

  Expression primary() {
    const size_t begin = start();
    if (take("(")) {
      Expression inner = nested(&Parser::disjunction);
      expect(")");
      inner.text = text_.substr(begin, consumed_ - begin);
      return inner;
    }
    if (take("[")) {
      std::vector<Expression> items = items_until("]");
      return node(Kind::list, begin, std::move(items));
    }
    if (take("'") || take("\"")) {
      const size_t close = text_.find(text_[begin], position_);
      if (close == std::string_view::npos) {
        fail("a closing quote");
      }
      position_ = consumed_ = close + 1;
      return node(Kind::literal, begin, {},
                  std::string(text_.substr(begin + 1, close - begin - 1)));
    }
    if (begin < text_.size() && std::isalpha(static_cast<unsigned char>(text_[begin])) != 0) {
      return named();
    }
    double number = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + begin, text_.data() + text_.size(), number);
    if (error != std::errc() || !(std::abs(number) <= 0x1p53)) {
      fail("a number, a feature or a quoted word");
    }
    position_ = consumed_ = end - text_.data();
    return node(Kind::literal, begin, {}, number);
  }

  Expression named() {
    const size_t begin = position_;
    position_ = consumed_ =
        std::find_if_not(text_.begin() + begin, text_.end(), is_name_part) - text_.begin();
    const std::string name(text_.substr(begin, position_ - begin));
    if (name == "true" || name == "false") {
      return node(Kind::literal, begin, {}, name == "true");
    }
    if (!take("(")) {
      return {.kind = Kind::feature, .text = name, .slot = slot_of_(name)};
    }
    if (std::ranges::find(functions, name) == functions.end()) {
      throw InputError("unknown function '{}'{}", name, suggestion(name, functions));
    }
    std::vector<Expression> arguments = items_until(")");
    return node(Kind::call, begin, std::move(arguments), name);
  }

  std::string_view text_;
  const SlotFinder& slot_of_;
  size_t position_ = 0;
  /// The end of the last token taken.
  size_t consumed_ = 0;
  int depth_ = 0;
};

}  // namespace

Expression parse_rule(std::string_view text, const SlotFinder& slot_of) {
  if (text.size() > longest_rule) {
    throw InputError("the rule is longer than {} characters", longest_rule);
  }
  return Parser(text, slot_of).parse();
}

}  // namespace opsweep
