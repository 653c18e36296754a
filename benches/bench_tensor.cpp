#include "benches/bench_tensor.h"

#include <algorithm>

namespace opsweep {

int64_t BenchTensor::offset_of(int64_t index) const {
  if (index < 0 || index >= type.elements()) {
    throw InputError("{} has {} elements, so none at {}", name, type.elements(), index);
  }
  const int64_t row = type.shape.empty() ? 1 : type.shape.back();
  return index / row * row_bytes + index % row * size_of(type.dtype);
}

BenchTensor lay_out(const std::string& name, const Value& value, const MemoryLayout& layout) {
  BenchTensor tensor{name, value.type, value.constant};
  tensor.type.shape = layout.stored_shape(value.type.shape);
  if (std::optional<Quantisation>& codes = tensor.type.quantisation;
      codes && codes->per_channel() && tensor.type.shape.size() == 4) {
    const Shape axes = layout.stored_shape({0, 1, 2, 3});
    codes->axis = static_cast<int>(std::ranges::find(axes, codes->axis) - axes.begin());
  }
  tensor.word_bytes = layout.word_bytes(tensor.type.dtype);
  tensor.row_bytes = layout.row_bytes(tensor.type);
  tensor.image_bytes = layout.image_bytes(tensor.type);
  if (value.data) {
    tensor.image = layout.to_image(layout.to_stored(*value.data));
  }
  return tensor;
}

Graph graph_with_inputs(const Case& test) {
  Graph graph = test.graph;
  graph.bind_inputs(test.inputs);
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.outputs) {
      if (!name.empty()) {
        graph.value(name).data.reset();
      }
    }
  }
  return graph;
}

}  // namespace opsweep
