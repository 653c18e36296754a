#include "bindings.h"
#include "compiler/folding.h"
#include "core/formats/onnx_reader.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

std::vector<py::array> evaluate(std::string_view model, const py::dict& arrays) {
  std::map<std::string, Tensor> tensors;
  InputShapes shapes;
  for (const auto& [key, array] : arrays) {
    const auto name = key.cast<std::string>();
    shapes[name] = tensors.emplace(name, to_tensor(array)).first->second.shape();
  }
  std::vector<Tensor> outputs;
  {
    const py::gil_scoped_release unlocked;
    Graph graph = parse_onnx(model, shapes);
    std::vector<Tensor> inputs;
    for (const std::string& name : graph.inputs) {
      inputs.push_back(tensors.at(name));
    }
    outputs = evaluate_float(std::move(graph), inputs).output_data();
  }
  std::vector<py::array> results;
  std::ranges::transform(outputs, std::back_inserter(results), to_array);
  return results;
}

/// The element type and shape of each output, as `check` infers them.
std::vector<std::pair<std::string_view, Shape>> output_types(std::string_view model) {
  Graph graph = parse_onnx(model);
  infer_and_fold(graph);
  std::vector<std::pair<std::string_view, Shape>> types;
  for (const std::string& name : graph.outputs) {
    const TensorType& type = graph.value(name).type;
    types.emplace_back(name_of(type.dtype), type.shape);
  }
  return types;
}

/// The opsets at which each standard operator changed, and whether a reference computes it.
std::map<std::string, std::pair<std::vector<int>, bool>> standard_operators() {
  std::map<std::string, std::pair<std::vector<int>, bool>> found;
  for (const auto& [name, op] : operators().entries()) {
    if (op.domain.empty()) {
      found[name] = {op.versions, !op.declared_only};
    }
  }
  return found;
}

/// None for an attribute whose default is missing, or is not one number or word.
py::object default_of(const AttributeSpec& spec) {
  const auto convert = []<class T>(const T& value) -> py::object {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return py::cast(value);
    } else {
      return py::none();
    }
  };
  return spec.initial ? std::visit(convert, *spec.initial) : py::none();
}

/// The types of an operator's data at an opset, and its attributes with their defaults.
py::tuple declaration(std::string_view name, int opset) {
  const Operator& op = find_operator(name);
  py::set types;
  for (const DType type : op.types_at(opset).members()) {
    types.add(name_of(type));
  }
  py::dict attributes;
  for (const AttributeSpec& spec : op.attributes) {
    if (op.attribute(spec.name, opset) == &spec) {
      attributes[spec.name.c_str()] = default_of(spec);
    }
  }
  return py::make_tuple(types, attributes);
}

void bind_backend(py::module_& module) {
  module.def("evaluate", evaluate);
  module.def("output_types", output_types);
  module.def("declaration", declaration);
  module.def("standard_operators", standard_operators);
}

const bool registered = bindings().add({{"backend", bind_backend}});

}  // namespace
}  // namespace opsweep
