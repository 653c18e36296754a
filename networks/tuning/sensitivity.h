#pragma once

#include "compiler/compilation.h"
#include "compiler/quantiser.h"

namespace opsweep {

/// 1 − cosine, for the worst of the outputs. 2 where there is no cosine.
double distance_between(std::span<const Tensor> expected, std::span<const Tensor> actual);

/// How far the outputs move when one accelerated node alone is quantised.
struct Sensitivity {
  /// The node's name in the file.
  std::string node;
  double narrow = 0;
  /// The same with 16-bit codes. Unset if the node cannot have them.
  std::optional<double> wide;
  /// The feature maps that it reads and writes.
  std::set<std::string> tensors;
};

/// For each of the file's nodes that `usual` accelerates. `widest` is the same model with 16 bits
/// wherever they may be, if the target has them. A distance up to `tolerable` counts as small.
std::vector<Sensitivity> measure_sensitivities(CompiledModel usual,
                                               std::optional<CompiledModel> widest,
                                               const RangeOf& range_of,
                                               const Arithmetic& arithmetic,
                                               const std::vector<Tensor>& sample, double tolerable);

}  // namespace opsweep
