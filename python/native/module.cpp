#include "bindings.h"
#include "core/error.h"
#include "core/version.h"

namespace opsweep {

Registry<void (*)(py::module_&)>& bindings() {
  static Registry<void (*)(py::module_&)> registry;
  return registry;
}

py::array to_array(const Tensor& tensor) {
  if (!types::classic.contains(tensor.dtype())) {
    py::module_::import("ml_dtypes");
  }
  py::array array(py::dtype(std::string(name_of(tensor.dtype()))), tensor.shape(),
                  tensor.bytes().data());
  // ml_dtypes keeps the bits above a narrow element's clear.
  if (const int bits = bits_of(tensor.dtype()); bits < 8) {
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(array.mutable_data()), array.size())) {
      byte &= (1 << bits) - 1;
    }
  }
  return array;
}

Tensor to_tensor(const py::handle& values) {
  const py::array array =
      py::module_::import("numpy").attr("asarray")(values, py::arg("order") = "C");
  const std::string name = py::str(array.dtype());
  const std::optional<DType> dtype = parse_dtype(name);
  if (!dtype) {
    throw InputError("an array of {} is not a tensor that opsweep knows", name);
  }
  return Tensor::of_bytes(
      {*dtype, {array.shape(), array.shape() + array.ndim()}},
      {static_cast<const char*>(array.data()), static_cast<size_t>(array.nbytes())});
}

}  // namespace opsweep

PYBIND11_MODULE(_native, module) {
  module.attr("version") = opsweep::version();
  pybind11::register_exception<opsweep::InputError>(module, "InputError", PyExc_ValueError);
  for (const auto& [name, bind] : opsweep::bindings().entries()) {
    bind(module);
  }
}
