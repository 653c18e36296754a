#pragma once

#include "core/ops/own_operator.h"

namespace opsweep {

/// The ONNX functions of a text or a model file.
struct FunctionLibrary {
  /// A serialised ModelProto with no graph.
  std::string bytes;
  /// For messages: where each function is written, and then each of its nodes.
  std::vector<std::vector<std::string>> places;

  /// `source` names the text or the file in messages. These throw InputError.
  static FunctionLibrary of_text(std::string_view text, const std::string& source);
  static FunctionLibrary of_model(std::string_view model, const std::string& source);

  /// "acme.Swish" for each function.
  std::vector<std::string> names() const;
  /// One of them, without its `parts`. Throws InputError for a fault in it or in one that it calls.
  OwnFunction function(size_t index) const;
};

/// The nodes that a call stands for, with the functions that they call inlined. They read and write
/// the call's own values, and no other call of the graph shares their other names. It has no types.
Graph inlined_call(const OwnFunction& function, const Node& call);

/// Whether a node of one opset may mean something else in another.
bool changes_meaning(const Operator& op, int from, int to);

}  // namespace opsweep
