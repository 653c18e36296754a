#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace opsweep {

/// Each layer's blobs, by the layer's name.
using CaffeWeights = std::map<std::string, std::vector<Tensor>>;

/// Reads a .caffemodel of the current or the `layers` form, as float32 tensors. Throws InputError.
CaffeWeights parse_caffe_weights(std::string_view bytes);

std::string write_caffe_weights(const CaffeWeights& weights);

}  // namespace opsweep
