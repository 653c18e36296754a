#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "core/registry.h"
#include "core/tensor.h"

namespace opsweep {

namespace py = pybind11;

/// Each file adds its own functions to the module.
Registry<void (*)(py::module_&)>& bindings();

/// A copy of the stored elements. Types that NumPy lacks are those of ml_dtypes.
py::array to_array(const Tensor& tensor);
/// Throws InputError for an element type that opsweep does not have.
Tensor to_tensor(const py::handle& values);

}  // namespace opsweep
