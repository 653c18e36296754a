#pragma once

#include "core/ops/microsoft/contrib.h"

namespace opsweep::microsoft {

/// Whether a norm takes off the mean, or only divides by the root mean square.
enum class Centring { mean, none };

struct Normalised {
  std::string result;
  /// Empty unless they were asked for.
  std::string mean;
  std::string inverse_deviation;
};

struct Norm {
  Centring centring;
  size_t axis;
  std::string scale;
  std::string bias;
  bool gives_statistics = false;
};

/// With the node's `epsilon`. The statistics of 16-bit values are taken in float32.
Normalised add_norm(const NodeView& node, Parts& parts, const std::string& input, const Norm& norm);

/// A vector that every lane shares. Data sets leave it alone, so that they spoil only some lanes.
Operand lane_operand(std::string name, Arity arity);

}  // namespace opsweep::microsoft
