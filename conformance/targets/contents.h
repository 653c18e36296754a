#pragma once

// What a target says of a tensor beyond its shape: its encoding, and its values.

#include <optional>
#include <string>

#include "core/dtype.h"

namespace opsweep {

/// A feature that a row's rules name, and that a case must therefore settle before it has data.
struct NamedContent {
  enum class Kind { type, scale, zero_point, min, max, bits, sum, values };

  Kind kind;
  /// "output", or an operand's name.
  std::string tensor;
  /// Among the row's features.
  size_t slot = 0;
};

/// What an [encodings] table demands of some quantised tensors.
struct FixedEncoding {
  /// It applies to codes of this type; or, if it has a `dtype`, where the node's data are such.
  DType codes;
  /// "output" or an operand's name. If empty, it applies to every tensor of such codes.
  std::string tensor;
  std::optional<float> scale;
  std::optional<int32_t> zero_point;
  /// The operand whose scale and zero point it shares, if any.
  std::string like;
  /// Only a constant's type can be fixed.
  std::optional<DType> dtype;
};

}  // namespace opsweep
