#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/ops/feature.h"

namespace opsweep {

/// The values of the features that a row's rules name, by slot.
using Facts = std::vector<FeatureValue>;

/// A parsed rule, or a part of one. docs/targets.md gives the grammar.
struct Expression {
  enum class Kind {
    literal,
    feature,
    variable,
    list,
    index,
    call,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    member,
    /// Their operands are a condition, and the list whose items its variable takes.
    all,
    any,
    negation,
    conjunction,
    disjunction,
  };

  Kind kind = Kind::literal;
  /// As written.
  std::string text;
  std::vector<Expression> operands;
  /// A literal's value, or a function's name.
  FeatureValue value;
  /// A feature's place in the facts. Each `all` or `any` appends its item to them, so a variable's
  /// is counted from their end.
  size_t slot = 0;
  /// A comparison of scales rounds both sides to float32, in which scales are stored.
  bool in_float32 = false;

  bool is_ordering() const { return Kind::less <= kind && kind <= Kind::greater_equal; }
  bool is_quantifier() const { return kind == Kind::all || kind == Kind::any; }
  bool is_logical() const { return kind >= Kind::negation; }
};

constexpr size_t longest_rule = 2000;
constexpr int deepest_rule = 32;
constexpr size_t deepest_quantifier = 2;

/// Returns the slot of a feature, or throws InputError if there is no such feature.
using SlotFinder = std::function<size_t(const std::string& feature)>;

/// Throws InputError with the cause and its position.
Expression parse_rule(std::string_view text, const SlotFinder& slot_of);

/// Missing if any value that it needs is missing.
FeatureValue evaluate(const Expression& expression, const Facts& facts);

/// Pretends that one comparison in an expression has a given outcome.
struct Override {
  const Expression* atom = nullptr;
  bool outcome = false;
  /// Inside `all` or `any`: only where the variables are these items, the outermost first.
  std::span<const FeatureValue> items;
};

/// 0 if a condition has the wanted outcome, and otherwise how far its numbers are from giving it.
/// A comparison with a missing value does not apply, so it is at 0 either way.
double distance(const Expression& condition, bool wanted, const Facts& facts,
                Override override = {});

/// Calls `visit` on the expression and everything in it.
void walk(const Expression& expression, const std::function<void(const Expression&)>& visit);

}  // namespace opsweep
