#pragma once

#include "core/ops/vendor_layer.h"

namespace opsweep {

/// Defines "opsweep.`name`": an operator that a vendor lists and that no format of ours has.
inline bool define_extra(const std::string& name, Operator op, const Expansion& expansion = {}) {
  constexpr int first_opset_with_all_parts = 16;
  return define_vendor_layer(domains::own, name, first_opset_with_all_parts, std::move(op),
                             expansion);
}

}  // namespace opsweep
