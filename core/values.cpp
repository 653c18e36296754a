#include "core/values.h"

#include <algorithm>

#include "core/error.h"

namespace opsweep {

TensorType sequence_type(DType dtype, std::vector<Shape> shapes) {
  if (std::ssize(shapes) > longest_sequence) {
    throw InputError("a sequence may hold {} tensors, not {}", longest_sequence, shapes.size());
  }
  TensorType type{dtype, shapes.empty() ? Shape() : shapes[0]};
  type.sequence_length = std::ssize(shapes);
  if (std::ranges::count(shapes, type.shape) < std::ssize(shapes)) {
    type.item_shapes = std::move(shapes);
  }
  return type;
}

TensorType open_sequence_type(TensorType item, int64_t length) {
  item.sequence_length = std::clamp<int64_t>(length, 1, longest_sequence);
  item.sizes = std::max(item.sizes, Sizes::open);
  return item;
}

std::vector<Shape> shapes_of_items(const TensorType& sequence) {
  return sequence.item_shapes.empty()
             ? std::vector<Shape>(sequence.sequence_length.value(), sequence.shape)
             : sequence.item_shapes;
}

TensorType item_type(const TensorType& sequence) {
  TensorType item{.dtype = sequence.dtype, .shape = sequence.shape, .sizes = sequence.sizes};
  for (const Shape& shape : sequence.item_shapes) {
    item = covering_type(item, {sequence.dtype, shape});
  }
  return item;
}

bool are_of_one_kind(const TensorType& a, const TensorType& b) {
  return a.dtype == b.dtype && a.sequence_length.has_value() == b.sequence_length.has_value();
}

TensorType covering_type(const TensorType& a, const TensorType& b) {
  TensorType type = a;
  if (a.sequence_length != b.sequence_length || a.item_shapes != b.item_shapes ||
      (a.sequence_length && a.shape != b.shape)) {
    // An empty sequence says nothing of the tensors that the other holds.
    const TensorType item = covering_type(item_type(a.sequence_length == 0 ? b : a),
                                          item_type(b.sequence_length == 0 ? a : b));
    type = open_sequence_type(
        item, std::max(a.sequence_length.value_or(1), b.sequence_length.value_or(1)));
  } else if (a.shape.size() != b.shape.size()) {
    type.sizes = Sizes::unranked;
  } else if (a.shape != b.shape) {
    for (size_t axis = 0; axis < a.shape.size(); ++axis) {
      type.shape[axis] = std::max(a.shape[axis], b.shape[axis]);
    }
    type.sizes = Sizes::open;
  }
  type.sizes = std::max({type.sizes, a.sizes, b.sizes});
  type.is_optional = a.is_optional || b.is_optional;
  return type;
}

TensorType unquantised_type(TensorType type) {
  type.dtype = type.real_dtype();
  type.quantisation.reset();
  return type;
}

Value tensor_value(Tensor tensor) { return {.type = tensor.type(), .data = std::move(tensor)}; }

Value sequence_value(DType dtype, std::vector<Tensor> items) {
  std::vector<Shape> shapes;
  shapes.reserve(items.size());
  for (const Tensor& item : items) {
    shapes.push_back(item.shape());
  }
  return {.type = sequence_type(dtype, std::move(shapes)),
          .items = std::make_shared<const std::vector<Tensor>>(std::move(items))};
}

Value none_value(TensorType type) {
  type.is_optional = true;
  return {.type = std::move(type), .is_none = true};
}

bool has_only_exact_tensors(const Graph& graph, const Node& node) {
  const auto is_plain = [&](const std::string& name) {
    return name.empty() ||
           (graph.value(name).type.is_tensor() && graph.value(name).type.is_exact());
  };
  return std::ranges::all_of(node.reads(), is_plain) && std::ranges::all_of(node.outputs, is_plain);
}

}  // namespace opsweep
