#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <variant>
#include <vector>

namespace opsweep {

class NodeView;

/// What a feature yields: nothing (a rank-2 tensor has no height), a number, a word or a list.
/// Truth is the number 1 or 0.
struct FeatureValue : std::variant<std::monostate, double, std::string, std::vector<int64_t>> {
  using variant::variant;

  template <class Number>
    requires std::is_integral_v<Number>
  FeatureValue(Number number) : variant(static_cast<double>(number)) {}  // NOLINT(*-explicit-*)

  bool missing() const { return index() == 0; }
  const double* number() const { return std::get_if<double>(this); }
};

std::string to_string(const FeatureValue& value);

/// A fact about a node that a target's rules may name.
struct Feature {
  std::string name;
  std::string meaning;
  std::function<FeatureValue(const NodeView&)> read;
  /// No case has a smaller value, which shows that the side of a limit below it cannot exist.
  double least = -std::numeric_limits<double>::infinity();
  /// Every word that it can be, where that is known.
  std::vector<std::string> words;
  /// It may also be the name of any element type.
  bool is_type = false;
};

/// The element of a list counted from its end (1 is the last), if it has one.
FeatureValue from_end(const std::vector<int64_t>& list, size_t position);

/// `axis`: the attribute of that name as a non-negative axis of the first input.
Feature axis_feature();

struct Operator;

/// The operator's own features, those of its operands and attributes, and the general ones.
std::vector<Feature> features_of(const Operator& op);

}  // namespace opsweep
