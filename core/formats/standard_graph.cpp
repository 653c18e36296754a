#include "core/formats/standard_graph.h"

#include <algorithm>

#include "core/formats/onnx_types.h"
#include "core/ops/composite.h"

namespace opsweep {
namespace {

int opset_for(const Graph& graph) {
  int opset = graph.opset;
  for (const auto& [name, value] : graph.values) {
    if (const auto& quantisation = value.type.quantisation) {
      opset = std::max({opset, 10, quantisation->per_channel() ? 13 : 0,
                        size_of(value.type.dtype) == 2 || quantisation->in_blocks() ? 21 : 0,
                        traits_of(value.type.dtype).first_opset,
                        traits_of(quantisation->scale_type).first_opset,
                        quantisation->scale_type != quantisation->real_type ? 23 : 0});
    }
  }
  return opset;
}

class Rewriter {
 public:
  explicit Rewriter(const Graph& graph) : source_(graph), result_(graph) {
    result_.nodes.clear();
    result_.opset = opset_for(graph);
    for (auto& [name, value] : result_.values) {
      if (stays_float(name)) {
        value.type.dtype = DType::float32;
      }
      value.type.quantisation.reset();
    }
  }

  Graph rewrite() && {
    for (const Node& node : source_.nodes) {
      add(node);
    }
    return std::move(result_);
  }

 private:
  bool stays_float(const std::string& name) const {
    const TensorType& type = source_.value(name).type;
    return type.quantisation && type.dtype == DType::int32 && source_.producer(name) != nullptr;
  }

  bool holds_codes(const std::string& name) const {
    return !name.empty() && source_.value(name).type.quantisation && !stays_float(name);
  }

  std::string add_real_twin(const std::string& name) {
    std::string twin = result_.unused_name(name + "_real");
    result_.values[twin].type = {source_.value(name).type.real_dtype(),
                                 source_.value(name).type.shape};
    return twin;
  }

  Node conversion(const char* op, const std::string& codes, std::string from, std::string to) {
    const TensorType& type = source_.value(codes).type;
    const Quantisation& quantisation = type.quantisation.value();
    const auto& scales = quantisation.scales;
    const Shape shape = quantisation.scales_shape(type.shape);
    std::vector<int64_t> zero_points;
    for (int64_t i = 0; i < std::ssize(scales); ++i) {
      zero_points.push_back(quantisation.zero(i));
    }
    Node node{
        fmt::format("{}_{}", op, to),
        op,
        {std::move(from),
         result_.add_constant(codes + "_scale", Tensor::of_reals(quantisation.scale_type, shape,
                                                                 {scales.begin(), scales.end()})),
         result_.add_constant(codes + "_zero_point",
                              Tensor::of_integers(type.dtype, shape, zero_points))},
        {std::move(to)}};
    if (quantisation.per_channel()) {
      node.attributes["axis"] = quantisation.axis;
    }
    if (quantisation.in_blocks()) {
      node.attributes["block_size"] = quantisation.block;
    }
    if (quantisation.scale_type != quantisation.real_type) {
      node.attributes["output_dtype"] = int64_t{onnx_type(quantisation.real_type)};
    }
    return node;
  }

  void add(Node node) {
    for (std::string& input : node.inputs) {
      if (holds_codes(input)) {
        const std::string twin = add_real_twin(input);
        result_.nodes.push_back(conversion("DequantizeLinear", input, input, twin));
        input = twin;
      }
    }
    std::vector<Node> quantisers;
    for (std::string& output : node.outputs) {
      if (holds_codes(output)) {
        const std::string twin = add_real_twin(output);
        quantisers.push_back(conversion("QuantizeLinear", output, twin, output));
        output = twin;
      }
    }
    for (Node& upgraded : upgrade(node)) {
      result_.nodes.push_back(std::move(upgraded));
    }
    result_.nodes.insert(result_.nodes.end(), quantisers.begin(), quantisers.end());
  }

  std::vector<Node> upgrade(const Node& node) {
    const Operator& op = find_operator(node.op);
    if (result_.opset == source_.opset || !op.upgrade) {
      return {node};
    }
    const Graph original{.opset = source_.opset, .values = result_.values};
    return op.upgrade(NodeView(original, node), result_);
  }

  const Graph& source_;
  Graph result_;
};

}  // namespace

bool is_exported_whole(const Operator& op) {
  return op.domain != domains::caffe && op.domain != domains::nnapi && op.domain != domains::own;
}

Graph to_standard_graph(const Graph& graph) {
  const Graph expanded =
      expand_composites(graph, [](const NodeView& node) { return !is_exported_whole(node.op()); });
  return Rewriter(expanded).rewrite();
}

}  // namespace opsweep
