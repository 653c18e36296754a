#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "conformance/targets/rules/expression.h"
#include "core/error.h"

namespace opsweep {
namespace {

using Kind = Expression::Kind;
using Symbols = std::initializer_list<std::pair<std::string_view, Kind>>;

/// Each function's number of arguments; 0 for any but none.
const std::map<std::string, size_t> functions{
    {"abs", 1}, {"align_up", 2},     {"ceil", 1},    {"count", 0},  {"floor", 1}, {"max", 0},
    {"min", 0}, {"power_of_two", 1}, {"product", 0}, {"sorted", 0}, {"sum", 0}};

/// A chained comparison holds its middle operand twice, so nesting them doubles a rule each time.
constexpr size_t most_terms = 4000;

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

  bool next_is(char symbol) { return start() < text_.size() && text_[position_] == symbol; }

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

  void count_copy_of(const Expression& operand) {
    walk(operand, [&](const Expression&) { ++copied_terms_; });
    if (copied_terms_ > most_terms) {
      throw InputError("the rule's chained comparisons repeat more than {} terms", most_terms);
    }
  }

  /// In brackets, or a feature or a function that may give one.
  Expression list_after_in() {
    Expression items = nested(&Parser::sum);
    if (items.kind != Kind::list && items.kind != Kind::feature && items.kind != Kind::call) {
      fail("a list after 'in'");
    }
    return items;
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
      Expression items = list_after_in();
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
      if (result) {
        count_copy_of(left);
      }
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
    const auto literal = [&](double value) { return Expression{.value = value}; };
    Expression first = next_is(':') ? literal(0) : nested(&Parser::sum);
    if (!take(":")) {
      expect("]");
      return pair(Kind::index, begin, std::move(list), std::move(first));
    }
    const Expression last = next_is(']') ? literal(0x1p53) : nested(&Parser::sum);
    expect("]");
    return node(Kind::call, begin, {list, first, last}, std::string("slice"));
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

  std::string take_name() {
    const size_t begin = start();
    position_ = consumed_ =
        std::find_if_not(text_.begin() + begin, text_.end(), is_name_part) - text_.begin();
    return std::string(text_.substr(begin, position_ - begin));
  }

  /// The name after the `for` of the bracket that was just opened. Its condition comes first.
  std::string variable_ahead() const {
    Parser ahead = *this;
    for (int depth = 0; depth >= 0 && ahead.start() < text_.size();) {
      const char symbol = text_[ahead.position_];
      if (symbol == '\'' || symbol == '"') {
        ahead.primary();
      } else if (!is_name_part(symbol)) {
        depth += static_cast<int>(symbol == '(') - static_cast<int>(symbol == ')');
        ++ahead.position_;
      } else if (ahead.take_name() == "for" && depth == 0) {
        return ahead.take_name();
      }
    }
    return {};
  }

  Expression quantified(Kind kind, size_t begin) {
    const std::string variable = variable_ahead();
    if (variable.empty() || std::isalpha(static_cast<unsigned char>(variable[0])) == 0) {
      fail("a condition and then 'for NAME in LIST', as in all(d <= 9 for d in input.shape),");
    }
    if (variables_.size() == deepest_quantifier) {
      throw InputError("all() and any() are nested more than {} deep", deepest_quantifier);
    }
    variables_.push_back(variable);
    Expression condition = nested(&Parser::disjunction);
    variables_.pop_back();
    expect("for");
    expect(variable);
    expect("in");
    Expression items = list_after_in();
    expect(")");
    return pair(kind, begin, std::move(condition), std::move(items));
  }

  Expression named() {
    const size_t begin = position_;
    const std::string name = take_name();
    if (name == "true" || name == "false") {
      return node(Kind::literal, begin, {}, name == "true");
    }
    if (!take("(")) {
      const auto variable = std::find(variables_.rbegin(), variables_.rend(), name);
      if (variable != variables_.rend()) {
        return {.kind = Kind::variable,
                .text = name,
                .slot = static_cast<size_t>(variable - variables_.rbegin())};
      }
      return {.kind = Kind::feature, .text = name, .slot = slot_of_(name)};
    }
    if (name == "all" || name == "any") {
      return quantified(name == "all" ? Kind::all : Kind::any, begin);
    }
    const auto function = functions.find(name);
    if (function == functions.end()) {
      std::vector<std::string> names{"all", "any"};
      for (const auto& known : functions) {
        names.push_back(known.first);
      }
      throw InputError("unknown function '{}'{}", name, suggestion(name, names));
    }
    std::vector<Expression> arguments = items_until(")");
    if (const size_t wanted = function->second;
        arguments.empty() || (wanted != 0 && arguments.size() != wanted)) {
      throw InputError("{}() takes {}{} argument{}, not {}", name, wanted == 0 ? "at least " : "",
                       std::max<size_t>(wanted, 1), wanted > 1 ? "s" : "", arguments.size());
    }
    return node(Kind::call, begin, std::move(arguments), name);
  }

  std::string_view text_;
  const SlotFinder& slot_of_;
  size_t position_ = 0;
  /// The end of the last token taken.
  size_t consumed_ = 0;
  int depth_ = 0;
  size_t copied_terms_ = 0;
  /// Of the quantifiers around the position, the outermost first.
  std::vector<std::string> variables_;
};

}  // namespace

Expression parse_rule(std::string_view text, const SlotFinder& slot_of) {
  if (text.size() > longest_rule) {
    throw InputError("the rule is longer than {} characters", longest_rule);
  }
  return Parser(text, slot_of).parse();
}

}  // namespace opsweep
