#pragma once

#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/settings.h"

namespace opsweep::nnapi {

/// Registers the builder "nnapi.`family`". Its cases are held to what all operations demand: no
/// tensors of rank 0, results of the input's type, and the output scales that NNAPI prescribes.
bool define_builder(const std::string& family, const Builder& builder);
/// The same for a builder whose knobs do not depend on the operator.
bool define_builder(const std::string& family, const Knobs& knobs, void (*build)(Draft&));

/// The node under test, with `attributes` and those that attribute_knobs chose.
std::string add_operation(Draft& draft, std::vector<std::string> inputs,
                          Attributes attributes = {});

/// An input of this NCHW shape, in the layout that the knob `layout` says.
std::string image_input(Draft& draft, const Shape& channels_first);

}  // namespace opsweep::nnapi
