#pragma once

#include <optional>
#include <string>

#include "core/tensor.h"

namespace opsweep::sim {

/// Units read dense arrays of whole bytes, with at most a scale for each channel. For a value that
/// is held in any other way, this says what they need.
std::optional<std::string> plain_encoding_need(const TensorType& type);

}  // namespace opsweep::sim
