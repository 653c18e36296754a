#include "bindings.h"
#include "core/error.h"
#include "core/version.h"

namespace opsweep {

Registry<void (*)(py::module_&)>& bindings() {
  static Registry<void (*)(py::module_&)> registry;
  return registry;
}

py::array to_array(const Tensor& tensor) {
  if (tensor.dtype() == DType::bfloat16) {
    py::module_::import("ml_dtypes");
  }
  return {py::dtype(std::string(name_of(tensor.dtype()))), tensor.shape(), tensor.bytes().data()};
}

}  // namespace opsweep

PYBIND11_MODULE(_native, module) {
  module.attr("version") = opsweep::version();
  pybind11::register_exception<opsweep::InputError>(module, "InputError", PyExc_ValueError);
  for (const auto& [name, bind] : opsweep::bindings().entries()) {
    bind(module);
  }
}
