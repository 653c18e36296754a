#pragma once

// No harvest has every network. Kindred layers stand for the others: small layers whose settings go
// together as they do in networks, such as square kernels, equal strides and the pad that keeps the
// size. They are written as ONNX nodes, so every row that can say a harvested layer can say them.

#include <functional>

#include "conformance/cases/everyday/layers.h"
#include "core/registry.h"

namespace opsweep {

/// Makes the kindred layers of the ONNX operator that it is registered for.
using Kindred = std::function<std::vector<Layer>(const std::string& op)>;

Registry<Kindred>& kindreds();

std::vector<Layer> kindred_layers(const std::string& op);

/// A float32 node whose inputs are a feature map, then weights of the other shapes, then the
/// parameters.
Layer kindred_layer(const std::string& op, const std::vector<Shape>& shapes, Attributes attributes,
                    const std::vector<Tensor>& parameters = {});

}  // namespace opsweep
