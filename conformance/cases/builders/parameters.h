#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// `parameters_as_inputs`, which makes graph inputs of the sizes that a node reads from tensors.
inline Knob parameter_knob() { return Knob::flag("parameters_as_inputs"); }

inline std::string add_parameter(Draft& draft, Tensor values) {
  return draft.flag("parameters_as_inputs") ? draft.known_input(std::move(values))
                                            : draft.literal(std::move(values));
}

/// `index_type`, for parameters that may have either width.
inline Knob index_type_knob() { return Knob::choice("index_type", {"int64", "int32"}); }

inline DType read_index_type(Draft& draft) {
  return parse_dtype(draft.choice("index_type")).value();
}

/// A parameter of rank 0 and of that type.
inline std::string add_count(Draft& draft, int64_t count) {
  const DType type = read_index_type(draft);
  Draft::require(count <= highest_of(type));
  return add_parameter(draft, Tensor::of_integers(type, {}, {count}));
}

}  // namespace opsweep
