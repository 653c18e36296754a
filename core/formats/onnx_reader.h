#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/graph.h"

namespace opsweep {

/// Shapes for a model's inputs, by name. They replace what the file declares.
using InputShapes = std::map<std::string, Shape>;

/// The key of each of a target's own operators, by the name that models call it.
using OwnOperators = std::map<std::string, std::string>;

/// Reads an ONNX model, whose external data lies in `folder`. Only the inputs and constants have
/// types yet. Throws InputError, naming the cause, for a model that cannot be used. A call
/// of one of `own` stays one node, whatever function the model has for it.
Graph parse_onnx(std::string_view bytes, const InputShapes& input_shapes = {},
                 const std::filesystem::path& folder = {}, const OwnOperators& own = {});

}  // namespace opsweep
