#include "reference_ops/lanes.h"

#include <algorithm>

namespace opsweep {

Lanes lanes_along(const Shape& shape, const std::vector<size_t>& axes) {
  Shape across = shape;
  Shape along(shape.size(), 1);
  for (const size_t axis : axes) {
    std::swap(across[axis], along[axis]);
  }
  const auto offsets_in = [&](const Shape& part) {
    std::vector<int64_t> offsets(element_count(part));
    StridedWalk walk(part, row_major_strides(shape));
    std::ranges::generate(offsets, [&] { return walk.next(); });
    return offsets;
  };
  return {offsets_in(across), offsets_in(along)};
}

}  // namespace opsweep
