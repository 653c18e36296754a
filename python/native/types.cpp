#include "bindings.h"
#include "core/packing.h"

namespace opsweep {
namespace {

/// ONNX's number for each type that NumPy has only through ml_dtypes.
std::map<std::string_view, int> ml_types() {
  std::map<std::string_view, int> numbers;
  for (const DType type : (types::bfloat | types::low_bit).members()) {
    numbers[name_of(type)] = traits_of(type).onnx_number;
  }
  return numbers;
}

void bind_types(py::module_& module) {
  module.def("ml_types", ml_types);
  module.def("packed", [](const py::handle& array) { return py::bytes(packed(to_tensor(array))); });
  module.def("unpacked", [](std::string_view dtype, const Shape& shape, std::string_view bytes) {
    return to_array(unpacked({parse_dtype(dtype).value(), shape}, bytes));
  });
}

const bool registered = bindings().add({{"types", bind_types}});

}  // namespace
}  // namespace opsweep
