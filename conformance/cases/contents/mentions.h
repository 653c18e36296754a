#pragma once

#include "conformance/targets/target.h"

namespace opsweep {

/// What a row's rules say about one content of one tensor.
struct Mentions {
  /// The numbers that it is compared with, ascending.
  std::vector<double> numbers;
  /// Nothing is done with it but to compare it with those.
  bool are_plain = true;

  /// Whether every rule has the same outcome for all values in the range.
  bool are_indifferent(double low, double high) const;
};

Mentions mentions_of(const Row& row, const NamedContent& content);

/// The row's contents of that kind, each once, in the order of the operands and then the output.
std::vector<NamedContent> named_contents(const Row& row, NamedContent::Kind kind);

}  // namespace opsweep
