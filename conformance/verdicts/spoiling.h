#pragma once

#include <vector>

#include "core/tensor.h"

namespace opsweep {

/// A gross fault in a whole output, which any case worth counting must notice.
enum class Spoiling { zeroed, negated, doubled, shifted, all_true };

/// "zeroed", "shifted by one element"
std::string_view describe(Spoiling spoiling);

/// Those that an output of this type and size can suffer.
std::vector<Spoiling> spoilings_of(const TensorType& type);

/// Codes are spoiled about their zero point, and saturate. Other integers wrap.
Tensor spoiled(const Tensor& values, Spoiling spoiling);

/// Whether it gives any element another value.
bool changes(const Tensor& values, Spoiling spoiling);

/// A spoiling of one output that a comparison lets pass.
struct BlindSpot {
  size_t output = 0;
  Spoiling spoiling = Spoiling::zeroed;

  bool operator==(const BlindSpot&) const = default;
};

}  // namespace opsweep
