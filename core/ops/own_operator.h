#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The ONNX function that defines a user's own operator.
struct OwnFunction {
  /// "acme.Swish"
  std::string name;
  /// Of the standard operators in its body.
  int opset = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// With their defaults.
  std::vector<AttributeSpec> attributes;
  /// A value of each attribute's kind, where the function shows what that is.
  Attributes kinds;
  /// A serialised ModelProto that holds only this function and then those that it calls.
  std::string library;
  /// A node as a typed graph of the function's nodes; see parts_of.
  std::function<Graph(const NodeView&)> parts;
};

/// Makes an operator known to find_operator, for the life of the process, and returns its key. One
/// digest must mean one declaration. Any thread may call this.
std::string declare_own_operator(Operator op, uint64_t digest);

/// Null if there is none.
const Operator* find_own_operator(std::string_view key);

/// A built-in operator or a user's own. Null if there is neither.
const Operator* known_operator(std::string_view name);

}  // namespace opsweep
