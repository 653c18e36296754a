#pragma once

#include <onnx/onnx_pb.h>

namespace opsweep {

bool is_standard_domain(const std::string& domain);

/// Replaces each call of a model-local function with the function's nodes, to any depth. The node
/// "add" of the call "block" becomes "block/add". `opset` is the model's. Throws InputError for
/// calls nested more than 64 deep, or that expand to more than 200,000 nodes or 256 MiB. `tag`
/// goes into the names of the functions' own values.
void inline_functions(onnx::ModelProto& model, int opset, const std::string& tag = "");

}  // namespace opsweep
