#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <onnx/onnx_pb.h>

namespace opsweep {

struct OnnxText {
  /// It has no graph if the text holds only functions.
  onnx::ModelProto model;

  /// Where a graph or a function begins, and each of its own nodes: "ops.onnxtxt:12:3".
  struct Places {
    std::string start;
    std::vector<std::string> nodes;
  };
  Places graph;
  std::vector<Places> functions;
};

/// Reads ONNX's text syntax: a model with any functions after it, or functions alone. Throws
/// InputError that begins with `source`, the line and the column.
OnnxText parse_onnx_text(std::string_view text, const std::string& source);

/// The same for a text that must start with a graph, which then needs no header and no types.
OnnxText parse_onnx_model_text(std::string_view text, const std::string& source);

}  // namespace opsweep
