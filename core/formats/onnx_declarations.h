#pragma once

// The types that an ONNX file states for its values.

#include "core/formats/onnx_messages.h"
#include "core/formats/onnx_reader.h"

namespace opsweep {

/// The sizes that symbols such as "batch" stand for.
using SymbolicSizes = std::map<std::string, int64_t>;

/// Whether opsweep has such a type. It has no complex numbers or maps.
bool is_readable(const onnx::TypeProto& proto);
bool is_readable(int element_type);

/// Sizes that are still open stand as 1. `owner` begins an error's message.
TensorType read_value_type(const onnx::TypeProto& proto, const std::string& owner,
                           const SymbolicSizes& symbols = {});

/// Throws InputError if a size is open, and `given` does not settle it.
TensorType input_type(const onnx::ValueInfoProto& input, const InputShapes& given);

std::vector<DeclaredInput> declared_inputs(const onnx::GraphProto& proto);

/// Gives the results of a graph's nodes the types that the file states. Its inputs have theirs.
void read_declared_results(const onnx::GraphProto& proto, Graph& graph);

}  // namespace opsweep
