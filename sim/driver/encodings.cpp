#include "sim/driver/encodings.h"

#include "core/error.h"

namespace opsweep::sim {

std::optional<std::string> plain_encoding_need(const TensorType& type) {
  if (!type.is_tensor()) {
    return "tensors, not sequences or optionals";
  }
  if (type.quantisation && type.quantisation->in_blocks()) {
    return "tensors that are not quantised in blocks";
  }
  if (is_low_bit(type.dtype)) {
    return fmt::format("a type other than {}", name_of(type.dtype));
  }
  return std::nullopt;
}

}  // namespace opsweep::sim
