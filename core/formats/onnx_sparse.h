#pragma once

#include <filesystem>

#include <onnx/onnx_pb.h>

#include "core/graph.h"

namespace opsweep {

/// Adds each sparse initializer to the graph's values as a dense constant. Beside `model_path` lies
/// any external data.
void read_sparse_initializers(const onnx::GraphProto& proto,
                              const std::filesystem::path& model_path, Graph& graph);

/// Throws InputError if those of the graph and its bodies would together be too large to hold.
void check_sparse_size(const onnx::GraphProto& proto);

}  // namespace opsweep
