#pragma once

#include "conformance/targets/target.h"
#include "core/formats/onnx_reader.h"

namespace opsweep {

/// The operators that a target's file defines.
inline OwnOperators own_operators(const Target& target) {
  OwnOperators own;
  for (const Row& row : target.rows) {
    if (row.signature) {
      own.emplace(public_name(row.op), row.op);
    }
  }
  return own;
}

}  // namespace opsweep
