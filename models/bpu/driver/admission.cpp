#include "models/bpu/driver/admission.h"

namespace opsweep::bpu {

void Admission::require(bool condition, std::string_view what_is_needed) const {
  if (!condition) {
    throw Declined("the BPU needs {}", what_is_needed);
  }
}

void Admission::at_most(std::string_view what, int64_t value, int64_t most) const {
  if (value > most) {
    throw Declined("{} {} is above the BPU's {}", what, value, most);
  }
}

void Admission::within(std::string_view what, int64_t value, int64_t least, int64_t most) const {
  at_most(what, value, most);
  if (value < least) {
    throw Declined("{} {} is below the BPU's {}", what, value, least);
  }
}

void Admission::require_codes(const TensorType& type, TypeSet allowed) {
  if (!type.quantisation || !allowed.contains(type.dtype)) {
    throw Declined("the BPU takes no {}{} here", type.quantisation ? "" : "unquantised ",
                   name_of(type.dtype));
  }
  if (type.quantisation->zero_point != 0) {
    throw Declined("the BPU takes no zero point but 0");
  }
}

void Admission::input_codes(TypeSet inputs) const {
  for (size_t i = 0; i < node_.input_count(); ++i) {
    const OperandKind kind = node_.op().operand(i).kind;
    if (node_.has_input(i) && (kind == OperandKind::data || kind == OperandKind::weights)) {
      require_codes(node_.input(i), inputs);
    }
  }
}

void Admission::codes(TypeSet inputs, TypeSet outputs) const {
  input_codes(inputs);
  for (size_t i = 0; i < node_.output_count(); ++i) {
    if (node_.has_output(i)) {
      require_codes(node_.output(i), outputs);
    }
  }
}

void Admission::constants(std::initializer_list<size_t> inputs, std::string_view what) const {
  for (const size_t i : inputs) {
    if (node_.has_input(i) && !node_.is_constant(i)) {
      throw Declined("the BPU needs constant {}", what);
    }
  }
}

std::vector<const TensorType*> Admission::maps() const {
  std::vector<const TensorType*> types;
  for (size_t i = 0; i < node_.input_count(); ++i) {
    if (node_.is_feature_map(i)) {
      types.push_back(&node_.input(i));
    }
  }
  for (size_t i = 0; i < node_.output_count(); ++i) {
    if (node_.has_output(i)) {
      types.push_back(&node_.output(i));
    }
  }
  return types;
}

void Admission::feature_map_bytes() const {
  for (const TensorType* type : maps()) {
    within("a tensor's size in bytes", type->bytes(), 1, capacity::tensor_bytes);
  }
}

void Admission::feature_maps(int64_t least_rank, int64_t most_rank) const {
  for (const TensorType* type : maps()) {
    within("rank", std::ssize(type->shape), least_rank, most_rank);
    for (size_t axis = 0; axis < type->shape.size(); ++axis) {
      at_most(axis == 0 ? "batch" : "dimension", type->shape[axis],
              axis == 0 ? capacity::batch : capacity::dimension);
    }
  }
  feature_map_bytes();
}

}  // namespace opsweep::bpu
