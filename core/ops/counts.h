#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The value of a one-element input that counts something, and so is at least `least`.
inline int64_t count_input(const NodeView& node, size_t i, int64_t least) {
  const std::string& name = node.op().operand(i).name;
  node.require(node.input(i).elements() == 1, "{} must hold one value", name);
  const int64_t count = node.data(i).integer(0);
  node.require(least <= count && count <= max_elements, "{} is {}, outside [{}, 2^48]", name, count,
               least);
  return count;
}

}  // namespace opsweep
