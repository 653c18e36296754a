#pragma once

#include <filesystem>

#include "core/formats/onnx_reader.h"

namespace opsweep {

/// Reads a model file. Throws InputError with the path and the cause.
Graph read_model(const std::filesystem::path& path, const InputShapes& input_shapes = {},
                 const OwnOperators& own = {}, UnknownNodes unknown = UnknownNodes::refused);

/// The inputs that a user gives, in order.
std::vector<DeclaredInput> inputs_of_model(const std::filesystem::path& path);

/// The files beside a model that hold its weights.
std::set<std::filesystem::path> weight_files_of(const std::filesystem::path& path);

/// Parses "NAME=1x3x224x224".
std::pair<std::string, Shape> parse_input_shape(std::string_view text);

}  // namespace opsweep
