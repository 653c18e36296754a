#include "core/formats/onnx_declarations.h"

#include "core/error.h"
#include "core/formats/onnx_tensor.h"
#include "core/links.h"
#include "core/values.h"

namespace opsweep {
namespace {

bool is_fixed(const onnx::TensorShapeProto::Dimension& dimension) {
  return dimension.has_dim_value() && dimension.dim_value() >= 0;
}

}  // namespace

TensorType read_value_type(const onnx::TypeProto& proto, const std::string& owner,
                           const SymbolicSizes& symbols) {
  const onnx::TypeProto& held =
      proto.has_optional_type() ? proto.optional_type().elem_type() : proto;
  const onnx::TypeProto& item = held.has_sequence_type() ? held.sequence_type().elem_type() : held;
  if (!item.has_tensor_type()) {
    throw InputError("{} is not a tensor, a sequence of tensors, or an optional of either", owner);
  }
  const auto& declared = item.tensor_type();
  TensorType type{.dtype = dtype_from_onnx(declared.elem_type()),
                  .is_optional = proto.has_optional_type(),
                  .sizes = declared.has_shape() ? Sizes::exact : Sizes::unranked};
  for (const auto& dimension : declared.shape().dim()) {
    if (is_fixed(dimension)) {
      type.shape.push_back(dimension.dim_value());
    } else if (symbols.contains(dimension.dim_param())) {
      type.shape.push_back(symbols.at(dimension.dim_param()));
    } else {
      type.shape.push_back(1);
      type.sizes = Sizes::open;
    }
  }
  element_count(type.shape);  // throws for a size that overflows
  return held.has_sequence_type() ? open_sequence_type(type) : type;
}

TensorType input_type(const onnx::ValueInfoProto& input, const InputShapes& given) {
  TensorType type = read_value_type(input.type(), fmt::format("input '{}'", input.name()));
  if (!type.is_tensor()) {
    return type;
  }
  if (const auto shape = given.find(input.name()); shape != given.end()) {
    if (type.sizes != Sizes::unranked && shape->second.size() != type.shape.size()) {
      throw InputError("input '{}' has rank {}, so its shape cannot be {}", input.name(),
                       type.shape.size(), to_string(shape->second));
    }
    element_count(shape->second);  // throws for a size that overflows
    return {type.dtype, shape->second};
  }
  if (!type.is_exact()) {
    std::vector<std::string> spelling;
    for (const auto& dimension : input.type().tensor_type().shape().dim()) {
      spelling.push_back(is_fixed(dimension) ? std::to_string(dimension.dim_value())
                                             : fmt::format("<{}>", dimension.dim_param()));
    }
    throw InputError(
        "input '{0}' has symbolic dimensions: set them with --input-shape {0}={1}, or give its "
        "values with --input",
        input.name(), fmt::join(spelling, "x"));
  }
  return type;
}

std::vector<DeclaredInput> declared_inputs(const onnx::GraphProto& proto) {
  std::set<std::string_view> weights;
  for (const onnx::TensorProto& initializer : proto.initializer()) {
    weights.insert(initializer.name());
  }
  std::vector<DeclaredInput> inputs;
  for (const onnx::ValueInfoProto& input : proto.input()) {
    if (weights.contains(input.name())) {
      continue;
    }
    DeclaredInput& declared = inputs.emplace_back(DeclaredInput{input.name()});
    if (input.type().tensor_type().has_shape()) {
      Shape& shape = declared.shape.emplace();
      for (const auto& dimension : input.type().tensor_type().shape().dim()) {
        shape.push_back(is_fixed(dimension) ? dimension.dim_value() : DeclaredInput::open);
      }
    }
  }
  return inputs;
}

void read_declared_results(const onnx::GraphProto& proto, Graph& graph) {
  SymbolicSizes symbols;
  bool is_resized = false;
  for (const onnx::ValueInfoProto& input : proto.input()) {
    const auto& dimensions = input.type().tensor_type().shape().dim();
    const Shape& shape = graph.value(input.name()).type.shape;
    for (int axis = 0; axis < dimensions.size() && axis < std::ssize(shape); ++axis) {
      if (is_fixed(dimensions[axis])) {
        is_resized = is_resized || dimensions[axis].dim_value() != shape[axis];
      } else if (!dimensions[axis].dim_param().empty()) {
        symbols[dimensions[axis].dim_param()] = shape[axis];
      }
    }
  }
  const Links links(graph);
  for (const auto* declared : {&proto.value_info(), &proto.output()}) {
    for (const onnx::ValueInfoProto& value : *declared) {
      if (links.producer(value.name()) == nullptr || !is_readable(value.type())) {
        continue;
      }
      TensorType type = read_value_type(value.type(), fmt::format("'{}'", value.name()), symbols);
      // The file's sizes are for the inputs that it states.
      type.sizes = is_resized ? Sizes::unranked : type.sizes;
      graph.values[value.name()].type = std::move(type);
    }
  }
}

bool is_readable(const onnx::TypeProto& proto) {
  if (proto.has_optional_type()) {
    return is_readable(proto.optional_type().elem_type());
  }
  const auto& item = proto.has_sequence_type() ? proto.sequence_type().elem_type() : proto;
  return item.has_tensor_type() && is_readable(item.tensor_type().elem_type());
}

bool is_readable(int element_type) {
  return std::ranges::count(type_table, element_type, &TypeTraits::onnx_number) > 0;
}

}  // namespace opsweep
