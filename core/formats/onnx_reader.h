#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "core/graph.h"

namespace opsweep {

/// Shapes for a model's inputs, by name. They replace what the file declares.
using InputShapes = std::map<std::string, Shape>;

/// The key of each of a target's own operators, by the name that models call it.
using OwnOperators = std::map<std::string, std::string>;

/// What a reader does with a node that it cannot read. One that is kept is marked as in
/// unknown_operator.h, and the graph then has whatever types the file declares for results.
enum class UnknownNodes { refused, kept };

/// An input as its file states it.
struct DeclaredInput {
  static constexpr int64_t open = -1;

  std::string name;
  /// Unset if even its rank is open.
  std::optional<Shape> shape;
};

/// Reads an ONNX model, whose external data lies beside `model_path`. Only the inputs and constants
/// have types yet. Throws InputError, naming the cause, for a model that cannot be used. A call
/// of one of `own` stays one node, whatever function the model has for it.
Graph parse_onnx(std::string_view bytes, const InputShapes& input_shapes = {},
                 const std::filesystem::path& model_path = {}, const OwnOperators& own = {},
                 UnknownNodes unknown = UnknownNodes::refused);

std::vector<DeclaredInput> onnx_inputs(std::string_view bytes);

/// The files that hold the weights of a model's main graph, if it has such.
std::set<std::filesystem::path> external_data_of(std::string_view bytes,
                                                 const std::filesystem::path& model_path);

}  // namespace opsweep
