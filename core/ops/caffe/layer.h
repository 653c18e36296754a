#pragma once

#include "core/ops/vendor_layer.h"

namespace opsweep::caffe {

/// The opset of a Caffe model's parts: the first whose Softmax runs along one axis, as Caffe's
/// does.
constexpr int opset = 13;

/// How a layer is spelled in Caffe's files. Its operator is "caffe." and its type, and has the
/// fields of its settings as attributes. A field has the type of its default, or is an integer.
struct Layer {
  /// Such as "convolution_param".
  std::string settings;
  /// The operand at which its learned blobs begin, unless a bottom stands there.
  size_t first_blob = 0;
  /// The blobs' shapes, which a prototxt leaves out. The node has only its bottoms yet.
  std::function<std::vector<Shape>(const NodeView&)> blobs;
};

/// Keyed by type.
Registry<Layer>& layers();

/// Registers a layer's spelling, and defines it as a vendor's layer.
bool define(const std::string& type, Layer layer, Operator op, const Expansion& expansion = {});

}  // namespace opsweep::caffe
