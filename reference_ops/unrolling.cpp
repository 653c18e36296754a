// Value kernels pass tensors on without copying them, so the address of a tensor's elements tells
// which plain node made it, whatever sequences and bodies it has been through since.

#include "reference_ops/unrolling.h"

#include <algorithm>

#include "core/ops/composite.h"
#include "core/values.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

class Unroller {
 public:
  Unroller(const Graph& graph, const NodeStep& step) : flat_(graph), step_(step) {
    flat_.nodes.clear();
  }

  Graph run(Graph real) && {
    for (auto& [name, value] : real.values) {
      value.type = unquantised_type(value.type);
      if (value.data) {
        value.data = dequantise(*value.data);
        remember(*value.data, name);
      }
    }
    evaluate_graph(real, [&](Graph& graph, const Node& node) { add_outermost(graph, node); });
    return std::move(flat_);
  }

 private:
  struct Origin {
    std::string name;
    /// Kept, so that no later tensor gets its address.
    Tensor tensor;
  };

  /// The outermost graph's tensors keep their names and their quantisation.
  void add_outermost(Graph& graph, const Node& node) {
    const bool is_plain = !works_on_values({graph, node});
    if (is_plain) {
      step_(graph, node);
      flat_.nodes.push_back(node);
    } else {
      add_inner(graph, node);
    }
    for (const std::string& name : node.outputs) {
      if (name.empty() || !graph.value(name).type.is_tensor()) {
        continue;
      }
      const Tensor& result = graph.value(name).data.value();
      TensorType& type = flat_.value(name).type;
      type.shape = result.shape();
      type.sizes = Sizes::exact;
      if (is_plain) {
        remember(result, name);
      } else {
        const std::string source = name_of_tensor(result);
        flat_.nodes.push_back({node.name, "Identity", {source}, {name}});
      }
    }
  }

  void add_inner(Graph& graph, const Node& node) {
    const NodeView view(graph, node);
    if (works_on_values(view) || is_made_of_parts(view)) {
      evaluate_node_with(graph, node,
                         [&](Graph& body, const Node& inner) { add_inner(body, inner); }, {});
      return;
    }
    step_(graph, node);
    Node flat = node;
    for (std::string& name : flat.inputs) {
      name = name.empty() ? name : name_of_tensor(graph.value(name).data.value());
    }
    for (std::string& name : flat.outputs) {
      name = name.empty() ? name : add_result(graph.value(name).data.value());
    }
    flat_.nodes.push_back(std::move(flat));
  }

  void remember(const Tensor& tensor, const std::string& name) {
    origins_.insert_or_assign(tensor.bytes().data(), Origin{name, tensor});
  }

  std::string fresh_name() { return flat_.unused_name(fmt::format("unrolled/{}/", names_++)); }

  std::string add_result(const Tensor& tensor) {
    std::string name = fresh_name();
    flat_.values[name] = {tensor.type()};
    remember(tensor, name);
    return name;
  }

  /// A tensor that no node made, such as a body's weights or a trip's number, becomes a constant.
  std::string name_of_tensor(const Tensor& tensor) {
    const auto found = origins_.find(tensor.bytes().data());
    if (found == origins_.end() || found->second.tensor.dtype() != tensor.dtype() ||
        tensor.size() == 0) {
      return flat_.add_constant(fresh_name(), tensor);
    }
    const Origin& origin = found->second;
    if (origin.tensor.shape() == tensor.shape()) {
      return origin.name;
    }
    const std::string shape = flat_.add_constant(fresh_name(), Tensor::of_list(tensor.shape()));
    std::string name = fresh_name();
    flat_.values[name] = {tensor.type()};
    flat_.nodes.push_back({name, "Reshape", {origin.name, shape}, {name}});
    return name;
  }

  Graph flat_;
  const NodeStep& step_;
  std::map<const std::byte*, Origin> origins_;
  int64_t names_ = 0;
};

}  // namespace

Graph unrolled(const Graph& graph, std::span<const Tensor> inputs,
               std::optional<DType> accumulator) {
  Graph plain = expand_composites(graph, is_made_of_parts);
  const auto is_structural = [](const Node& node) { return find_operator(node.op).structural; };
  if (std::ranges::none_of(plain.nodes, is_structural)) {
    return plain;
  }
  const NodeStep step = accumulator ? steps_in_order(*accumulator) : NodeStep(evaluate_node);
  Unroller unroller(plain, step);
  plain.bind_inputs(inputs);
  return std::move(unroller).run(std::move(plain));
}

}  // namespace opsweep
