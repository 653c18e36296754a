#pragma once

#include "core/formats/onnx_reader.h"

namespace opsweep {

/// One graph in ONNX's text syntax, which may leave out the header and its outputs' types.
struct GraphText {
  /// Only its inputs and constants have types. A value that is declared between `<` and `>`, and
  /// that no node gives, is a constant without data. The opset is 0 if no header states one.
  Graph graph;
  /// Where each node is written, by its name: "chip.toml:12:3".
  std::map<std::string, std::string> places;
};

/// The text begins on line `first_line` of `file`. Throws InputError that names the place.
GraphText parse_graph_text(std::string_view text, const std::string& file, size_t first_line,
                           const OwnOperators& own);

}  // namespace opsweep
