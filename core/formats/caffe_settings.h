#pragma once

#include "core/formats/prototxt.h"
#include "core/graph.h"

namespace opsweep {

/// The type of a `layer`, or the current name for the enum of an old `layers` entry.
std::string caffe_layer_type(const TextField& layer);

/// A layer's settings, as attributes of its operator. Each field that the operator lacks, such as a
/// fork's, adds a message to `strange_fields`.
Attributes caffe_attributes(const TextField& layer, const std::string& type,
                            std::vector<std::string>& strange_fields);

/// The `dim`s of a BlobShape.
Shape caffe_shape(const TextField& shape);

}  // namespace opsweep
