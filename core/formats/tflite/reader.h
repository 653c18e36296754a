#pragma once

#include "core/formats/onnx_reader.h"

namespace opsweep {

bool is_tflite(std::string_view bytes);

/// Reads the first subgraph of a .tflite model as nnapi.* operations, and standard operators where
/// NNAPI has none. Every value has its type. Each resource variable becomes a further input, and a
/// further output if it is assigned. Throws InputError, naming the cause.
Graph parse_tflite(std::string_view bytes, const InputShapes& input_shapes = {},
                   UnknownNodes unknown = UnknownNodes::refused);

/// Without the further inputs for resource variables.
std::vector<DeclaredInput> tflite_inputs(std::string_view bytes);

}  // namespace opsweep
