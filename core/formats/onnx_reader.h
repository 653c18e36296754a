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

/// What a reader does with a node whose operator it does not know. One that is kept has an `op`
/// that is in no registry, and its results have types only if the file declares them.
enum class UnknownNodes { refused, kept };

/// Reads an ONNX model, whose external data lies in `folder`. Only the inputs and constants have
/// types yet. Throws InputError, naming the cause, for a model that cannot be used. A call
/// of one of `own` stays one node, whatever function the model has for it.
Graph parse_onnx(std::string_view bytes, const InputShapes& input_shapes = {},
                 const std::filesystem::path& folder = {}, const OwnOperators& own = {},
                 UnknownNodes unknown = UnknownNodes::refused);

/// The files that hold the weights of a model's main graph, if it has such.
std::set<std::filesystem::path> external_data_of(std::string_view bytes,
                                                 const std::filesystem::path& folder);

}  // namespace opsweep
