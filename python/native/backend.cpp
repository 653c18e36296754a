#include <set>

#include "bindings.h"
#include "compiler/folding.h"
#include "core/formats/onnx_reader.h"
#include "core/values.h"
#include "reference_ops/evaluator.h"

namespace opsweep {
namespace {

/// An input as Python gave it: an array, a list of arrays, or None.
struct GivenInput {
  std::optional<Tensor> tensor;
  std::optional<std::vector<Tensor>> items;
};

GivenInput given_input(const py::handle& given) {
  if (given.is_none()) {
    return {};
  }
  if (!py::isinstance<py::list>(given)) {
    return {to_tensor(given)};
  }
  std::vector<Tensor> items;
  for (const py::handle& item : given) {
    items.push_back(to_tensor(item));
  }
  return {std::nullopt, std::move(items)};
}

Value bound_input(const std::string& name, const TensorType& declared, const GivenInput& given) {
  if (!given.tensor && !given.items) {
    if (!declared.is_optional) {
      throw InputError("input '{}' is not an optional, so it cannot be None", name);
    }
    return none_value(declared);
  }
  if (declared.sequence_length.has_value() != given.items.has_value()) {
    throw InputError("input '{}' must be {}", name,
                     declared.sequence_length ? "a list of arrays" : "an array");
  }
  for (const Tensor& tensor : given.items ? *given.items : std::vector{given.tensor.value()}) {
    if (tensor.dtype() != declared.dtype) {
      throw InputError("input '{}' holds {}, not {}", name, name_of(declared.dtype),
                       name_of(tensor.dtype()));
    }
  }
  Value value = given.items ? sequence_value(declared.dtype, *given.items)
                            : tensor_value(given.tensor.value());
  value.type.is_optional = declared.is_optional;
  return value;
}

py::object python_value(const Value& value) {
  if (value.is_none) {
    return py::none();
  }
  if (value.data) {
    return to_array(*value.data);
  }
  py::list items;
  for (const Tensor& item : *value.items) {
    items.append(to_array(item));
  }
  return items;
}

std::vector<py::object> evaluate(std::string_view model, const py::dict& inputs) {
  std::map<std::string, GivenInput> given;
  InputShapes shapes;
  for (const auto& [key, input] : inputs) {
    const auto name = key.cast<std::string>();
    if (const GivenInput& own = given[name] = given_input(input); own.tensor) {
      shapes[name] = own.tensor->shape();
    }
  }
  std::vector<Value> outputs;
  {
    const py::gil_scoped_release unlocked;
    Graph graph = parse_onnx(model, shapes);
    for (const std::string& name : graph.inputs) {
      graph.value(name) = bound_input(name, graph.value(name).type, given[name]);
    }
    evaluate_graph(graph, evaluate_node, Keep::outputs);
    for (const std::string& name : graph.outputs) {
      outputs.push_back(graph.value(name));
    }
  }
  std::vector<py::object> results;
  std::ranges::transform(outputs, std::back_inserter(results), python_value);
  return results;
}

/// The element type and shape of each output, as `check` infers them. A value that is not a tensor,
/// or whose sizes depend on the data, has no shape.
std::vector<std::pair<std::string_view, std::optional<Shape>>> output_types(
    std::string_view model) {
  Graph graph = parse_onnx(model);
  infer_and_fold(graph);
  std::vector<std::pair<std::string_view, std::optional<Shape>>> types;
  for (const std::string& name : graph.outputs) {
    const TensorType& type = graph.value(name).type;
    types.emplace_back(name_of(type.dtype), type.is_tensor() && type.is_exact()
                                                ? std::optional(type.shape)
                                                : std::nullopt);
  }
  return types;
}

/// The domain and the name of each operator that a reference computes.
std::set<std::pair<std::string, std::string>> computed_operators() {
  std::set<std::pair<std::string, std::string>> found;
  for (const auto& [name, op] : operators().entries()) {
    if (const auto [domain, type] = OperatorName::of(name); !op.declared_only) {
      found.emplace(domain, type);
    }
  }
  return found;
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
  module.def("computed_operators", computed_operators);
  module.def("declaration", declaration);
  module.def("standard_operators", standard_operators);
}

const bool registered = bindings().add({{"backend", bind_backend}});

}  // namespace
}  // namespace opsweep
