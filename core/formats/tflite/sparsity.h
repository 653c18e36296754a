#pragma once

#include "core/formats/tflite/table.h"
#include "core/tensor.h"

namespace opsweep::tflite {

/// The dense tensor of this type whose stored values are `bytes`. Throws InputError if the
/// description of its sparsity does not fit them.
Tensor dense_tensor(const Table& sparsity, const TensorType& type, std::string_view bytes);

}  // namespace opsweep::tflite
