#pragma once

#include "core/ops/composite.h"

namespace opsweep {

using Integers = std::vector<int64_t>;
using Reals = std::vector<float>;
using Names = std::vector<std::string>;

/// Registers an operator from outside the standard, and its expansion if it has one. Unless `op`
/// says otherwise it has one float input, the shapes of its parts, and the builder of its own name.
/// `since` is the first opset that has all its parts.
bool define_vendor_layer(std::string_view domain, const std::string& type, int since, Operator op,
                         const Expansion& expansion = {});

/// Adds a Slice of [first, last) along one axis.
std::string add_slice(Parts& parts, const std::string& input, size_t axis, int64_t first,
                      int64_t last);

/// Adds a reduction that keeps the axes [first, last) as ones.
std::string add_reduction(Parts& parts, const std::string& op, const std::string& input,
                          size_t first, size_t last);

/// Adds scale × input + shift, leaving out the steps that change nothing.
std::string add_affine(Parts& parts, std::string input, double scale, double shift);

}  // namespace opsweep
