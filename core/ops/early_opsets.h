#pragma once

namespace opsweep {

/// Many operators changed only their spelling before this opset, and do not declare those versions.
/// The ONNX reader gives such a node the form of the first version that is declared.
constexpr int first_settled_opset = 6;

}  // namespace opsweep
