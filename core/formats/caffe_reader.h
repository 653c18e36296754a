#pragma once

#include "core/formats/caffe_weights.h"
#include "core/formats/onnx_reader.h"

namespace opsweep {

/// Reads a .prototxt as it stands in the TEST phase, into a typed graph of caffe.* nodes. Without
/// weights, its constants have no data. Throws InputError with the line and the cause.
Graph parse_caffe(std::string_view prototxt, const std::optional<CaffeWeights>& weights,
                  const InputShapes& input_shapes = {},
                  UnknownNodes unknown = UnknownNodes::refused);

std::vector<DeclaredInput> caffe_inputs(std::string_view prototxt);

}  // namespace opsweep
