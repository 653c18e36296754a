#pragma once

#include <string>
#include <string_view>

#include "core/tensor.h"

namespace opsweep {

/// The type itself, or for one that NumPy lacks, the integers that hold it: a float as its bits.
DType npy_type(DType type);

bool is_npy(std::string_view bytes);

/// Reads a NumPy .npy file, in either byte order and either axis order. Throws InputError with the
/// cause.
Tensor parse_npy(std::string_view bytes);

/// The stored elements as a .npy file. NumPy has no bfloat16, so that becomes its uint16 bits.
std::string to_npy(const Tensor& tensor);

}  // namespace opsweep
