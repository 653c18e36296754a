#include <cmath>

#include "bindings.h"
#include "compiler/folding.h"
#include "conformance/targets/arithmetic_reader.h"
#include "core/formats/model_file.h"
#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/fixed/encoding.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// The element type, scales, zero point and axis.
using Codes = std::tuple<std::string, std::vector<float>, int64_t, int64_t>;
using StoredOperand = std::pair<py::array, std::optional<Codes>>;

DType code_type(const std::string& name, const Arithmetic& arithmetic) {
  const TypeSet allowed = TypeSet{DType::int8, DType::int16, DType::int32} |
                          (arithmetic.asymmetric ? types::narrow_integers : TypeSet());
  const std::optional<DType> dtype = parse_dtype(name);
  if (!dtype || !allowed.contains(*dtype)) {
    throw InputError("the {} profile has no codes of {}", arithmetic.profile, name);
  }
  return *dtype;
}

TensorType coded_type(const Shape& shape, const Codes& codes, const Arithmetic& arithmetic) {
  const auto& [name, scales, zero_point, axis] = codes;
  const DType dtype = code_type(name, arithmetic);
  if (scales.empty() ||
      !std::ranges::all_of(scales, [](float s) { return std::isfinite(s) && s > 0; })) {
    throw InputError("a scale must be a positive float32");
  }
  if (zero_point < lowest_of(dtype) || zero_point > highest_of(dtype) ||
      (zero_point != 0 && !arithmetic.asymmetric)) {
    throw InputError("{} is no zero point for {} in the {} profile", zero_point, name,
                     arithmetic.profile);
  }
  const int64_t along = scales.size() == 1 ? 0 : axis < 0 ? axis + std::ssize(shape) : axis;
  if (scales.size() > 1 &&
      (along < 0 || along >= std::ssize(shape) || shape[along] != std::ssize(scales))) {
    throw InputError("{} scales do not fit axis {} of {}", scales.size(), axis, to_string(shape));
  }
  return {dtype, shape,
          Quantisation{scales, static_cast<int32_t>(zero_point), static_cast<int>(along)}};
}

using PlainAttribute =
    std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>>;

/// Python's 2 may stand for 2.0.
Attribute attribute_of(const PlainAttribute& value, const AttributeSpec* spec) {
  if (spec != nullptr && spec->initial && std::holds_alternative<float>(*spec->initial) &&
      std::holds_alternative<int64_t>(value)) {
    return static_cast<float>(std::get<int64_t>(value));
  }
  return std::visit([](const auto& held) { return Attribute(held); }, value);
}

void check_scales(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.input(i).quantisation.value_or(Quantisation()).per_channel()) {
      const OperandKind kind = node.op().operand(i).kind;
      node.require(kind == OperandKind::bias ||
                       (kind == OperandKind::weights && node.op().weight_axis &&
                        node.op().weight_axis(node) == node.input(i).quantisation->axis),
                   "only weights and biases have several scales, one for each output channel");
    }
  }
}

std::vector<py::array> arrays_of(const std::vector<Tensor>& tensors) {
  std::vector<py::array> arrays;
  std::ranges::transform(tensors, std::back_inserter(arrays), to_array);
  return arrays;
}

std::vector<py::array> run(const Arithmetic& arithmetic, const std::string& op, int opset,
                           const std::vector<std::optional<StoredOperand>>& inputs,
                           const std::vector<std::optional<Codes>>& outputs,
                           const std::map<std::string, PlainAttribute>& attributes) {
  if (opset < oldest_opset || opset > newest_opset) {
    throw InputError("opset {} is outside the supported {} to {}", opset, oldest_opset,
                     newest_opset);
  }
  const Operator& declared = find_operator(op);
  Graph graph{.opset = opset};
  Node node{"the call", op};
  for (const std::optional<StoredOperand>& input : inputs) {
    const size_t i = node.inputs.size();
    node.inputs.push_back(input ? fmt::format("input_{}", i) : "");
    if (input) {
      Tensor data = to_tensor(input->first);
      data = input->second ? data.viewed_as(coded_type(data.shape(), *input->second, arithmetic))
                           : data;
      const bool constant =
          declared.operands.empty() || declared.operand(i).kind != OperandKind::data;
      graph.values[node.inputs[i]] = {data.type(), constant, data};
    }
  }
  for (const auto& [name, value] : attributes) {
    node.attributes[name] = attribute_of(value, declared.attribute(name, opset));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    node.outputs.push_back(fmt::format("output_{}", i));
  }
  define_outputs(graph, node);
  const NodeView view(graph, node);
  for (size_t i = 0; i < outputs.size(); ++i) {
    TensorType& type = graph.value(node.outputs[i]).type;
    view.require(!outputs[i] || type.dtype == DType::float32,
                 "its result is {}, which has no encoding", to_string(type));
    type = outputs[i] ? coded_type(type.shape, *outputs[i], arithmetic) : type;
    view.require(!outputs[i] || !type.quantisation->per_channel(), "a result has one scale");
  }
  check_scales(view);
  view.require(has_fixed_point_definition(view, arithmetic),
               "the {} profile does not define it on these operands", arithmetic.profile);
  try {
    evaluate_node_fixed(graph, node, arithmetic);
  } catch (const std::bad_optional_access&) {
    view.require(false, "in the {} profile all its operands and results are codes",
                 arithmetic.profile);
  }
  graph.outputs = node.outputs;
  return arrays_of(graph.output_data());
}

std::vector<py::array> run_model(const Arithmetic& arithmetic, const std::filesystem::path& path,
                                 const std::vector<py::array>& arrays) {
  Graph graph = read_model(path, {});
  infer_and_fold(graph);
  std::vector<Tensor> inputs;
  std::ranges::transform(arrays, std::back_inserter(inputs), to_tensor);
  return arrays_of(evaluate_fixed(std::move(graph), inputs, arithmetic));
}

std::pair<float, int32_t> encode(const Arithmetic& arithmetic, double low, double high,
                                 const std::string& dtype) {
  const Quantisation codes = encode_range(low, high, code_type(dtype, arithmetic), arithmetic);
  return {codes.scale(), codes.zero_point};
}

py::array quantise_array(const Arithmetic& arithmetic, const py::array& array,
                         const Codes& encoding) {
  const Tensor values = to_tensor(array);
  const TensorType type = coded_type(values.shape(), encoding, arithmetic);
  return to_array(arithmetic.asymmetric ? affine::codes_of(values, type, arithmetic.rounding)
                                        : quantise(values, type));
}

void bind_fixed(py::module_& module) {
  py::class_<Arithmetic>(module, "Profile")
      .def(py::init([](const std::string& table) {
        return read_arithmetic(TomlNode::parse(table, "Profile"));
      }))
      .def("encode", encode)
      .def("quantise", quantise_array)
      .def("run", run)
      .def("run_model", run_model);
}

const bool registered = bindings().add({{"fixed", bind_fixed}});

}  // namespace
}  // namespace opsweep
