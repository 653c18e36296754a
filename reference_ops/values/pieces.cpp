#include "reference_ops/values/pieces.h"

#include <algorithm>
#include <numeric>

#include "core/values.h"

namespace opsweep {

Tensor Pieces::run(const char* op, std::vector<Tensor> operands, size_t axis) const {
  // Loops carry types that Gather and Concat do not take. Those have a byte for each element.
  const DType dtype = operands.at(0).dtype();
  const bool as_bytes = !types::all.contains(dtype);
  constexpr int opset_with_all_types = 13;
  Graph graph{.opset = std::max(owner_.opset(), opset_with_all_types)};
  Node node{owner_.node().name, op, {}, {"result"}, {{"axis", static_cast<int64_t>(axis)}}};
  for (Tensor& operand : operands) {
    if (as_bytes && operand.dtype() == dtype) {
      operand = operand.viewed_as({DType::uint8, operand.shape()});
    }
    node.inputs.push_back(std::to_string(node.inputs.size()));
    graph.values[node.inputs.back()] = tensor_value(std::move(operand));
  }
  step_(graph, node);
  const Tensor& result = graph.value("result").data.value();
  return result.viewed_as({dtype, result.shape()});
}

Tensor Pieces::at(const Tensor& whole, size_t axis, int64_t position) const {
  return run("Gather", {whole, Tensor::of_integers(DType::int64, {}, {position})}, axis);
}

Tensor Pieces::cut(const Tensor& whole, size_t axis, int64_t first, int64_t count) const {
  std::vector<int64_t> positions(count);
  std::iota(positions.begin(), positions.end(), first);
  return run("Gather", {whole, Tensor::of_list(positions)}, axis);
}

Tensor Pieces::join(const std::vector<Tensor>& parts, size_t axis) const {
  return run("Concat", parts, axis);
}

Tensor Pieces::stack(std::vector<Tensor> parts, size_t axis) const {
  const TensorType each = parts.at(0).type();
  TensorType layer = each;
  layer.shape.insert(layer.shape.begin() + axis, 1);
  for (Tensor& part : parts) {
    if (part.type() != each) {
      owner_.require(false, "cannot stack {} on {}", to_string(part.type()), to_string(each));
    }
    part = part.viewed_as(layer);
  }
  return run("Concat", std::move(parts), axis);
}

}  // namespace opsweep
