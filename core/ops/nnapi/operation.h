#pragma once

#include "core/ops/vendor_layer.h"
#include "core/ops/window.h"

/// Android's Neural Networks API, whose operations TFLite's are nearly one with. Tensors are
/// inputs, and scalars and lists are attributes.
namespace opsweep::nnapi {

/// The opset of a graph of these operations.
constexpr int opset = 21;

constexpr TypeSet floats{DType::float32, DType::float16};
/// NNAPI has no int64. TFLite models compute shapes in it.
constexpr TypeSet numbers = floats | types::indices;
constexpr TypeSet anything = numbers | types::boolean;

/// Builds the parts of an operation with one result.
using Formula = std::function<std::string(const NodeView&, Parts&)>;

/// Defines "nnapi.`name`". Its builder is "nnapi.`family`", and its types are floats by default.
bool define_with_results(const std::string& name, Operator op, const Expansion& expansion);
bool define(const std::string& name, Operator op, const Formula& formula);

AttributeSpec activation_attribute();
/// Applies "none", "relu", "relu1", "relu6", "tanh" or "sigmoid".
std::string add_activation(Parts& parts, const std::string& input, const std::string& activation);

AttributeSpec layout_attribute();
/// Applies `body` to the first input as NCHW, and returns its result in the node's layout.
std::string in_channels_first(const NodeView& node, Parts& parts,
                              const std::function<std::string(const std::string&)>& body);
/// The first input's shape as NCHW.
Shape channels_first_shape(const NodeView& node);

/// A list attribute with `count` values, each from `least` to 2^30.
Integers sizes_in(const NodeView& node, const std::string& name, size_t count, int64_t least);

/// NNAPI has each axis's two amounts side by side, and ONNX all the beginnings first.
Integers standard_pads(const Integers& pairs);

/// The window of a convolution or pool, with implicit padding resolved.
Window window_in(const NodeView& node);

/// Applies `body` in float32, as Android does for float16 operations of several steps.
std::string in_float32(Parts& parts, const std::string& input,
                       const std::function<std::string(const std::string&)>& body);

/// A constant of rank 0 that goes with `like`: if that is quantised, the code 1 at this scale.
std::string factor_for(Parts& parts, const std::string& like, double value);
/// Gives a part's result codes, if the operation is quantised.
std::string held_as(Parts& parts, const std::string& name, DType dtype, Quantisation codes);

/// NNAPI has no tensors of rank 0, and gives one element instead. `scalars` keeps TFLite's shapes.
AttributeSpec scalars_attribute();
std::string at_least_a_vector(const NodeView& node, Parts& parts, const std::string& result);

}  // namespace opsweep::nnapi
