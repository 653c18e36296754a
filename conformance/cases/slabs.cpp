#include "conformance/cases/slabs.h"

#include <algorithm>
#include <utility>

#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

int64_t largest_map(const Graph& graph) {
  int64_t largest = 0;
  for (const auto& [name, value] : graph.values) {
    largest = value.constant ? largest : std::max(largest, value.type.elements());
  }
  return largest;
}

Tensor samples_of(const Tensor& whole, int64_t first, int64_t count) {
  TensorType type = whole.type();
  const size_t bytes = type.bytes() / type.shape.at(0);
  type.shape[0] = count;
  return Tensor::of_bytes(type, whole.chars().substr(first * bytes, count * bytes));
}

/// Inputs of a lower rank, or of one sample, are broadcast, and stay whole.
Graph narrowed(Graph graph, int64_t samples, int64_t first, int64_t count) {
  size_t rank = 1;
  for (const std::string& name : graph.inputs) {
    rank = std::max(rank, graph.value(name).type.shape.size());
  }
  for (const std::string& name : graph.inputs) {
    if (Value& input = graph.value(name);
        input.type.shape.size() == rank && input.type.shape[0] == samples) {
      input.data = samples_of(input.data.value(), first, count);
      input.type = input.data->type();
    }
  }
  for (const Node& node : graph.nodes) {
    const OutputTypes inferred = infer_outputs({graph, node});
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) {
        continue;
      }
      Shape& shape = graph.value(node.outputs[i]).type.shape;
      const bool has_samples = !shape.empty() && std::exchange(shape[0], count) == samples;
      if (!has_samples || shape != inferred.at(i).shape) {
        throw InputError("{} does not keep the outermost axis", node.name);
      }
    }
  }
  return graph;
}

std::vector<Tensor> real_outputs(const Graph& graph) {
  return evaluate_float(graph, input_data(graph)).output_data();
}

/// No operator declares this, so it is tried: a Softmax or a reversal along the batch shows here.
bool keeps_samples_apart(const Graph& graph, int64_t samples) {
  try {
    const std::vector<Tensor> together = real_outputs(narrowed(graph, samples, 0, 2));
    for (const int64_t sample : {0, 1}) {
      const auto agrees = [&](const Tensor& alone, const Tensor& both) {
        return alone.chars() == samples_of(both, sample, 1).chars();
      };
      if (!std::ranges::equal(real_outputs(narrowed(graph, samples, sample, 1)), together,
                              agrees)) {
        return false;
      }
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// The node as a graph of its own, still quantised.
Graph graph_of(const Graph& graph, const Node& node) {
  Graph own{.opset = graph.opset, .nodes = {node}};
  for (const std::string& name : node.reads()) {
    if (own.values.emplace(name, graph.value(name)).second && !graph.value(name).constant) {
      own.inputs.push_back(name);
    }
  }
  for (const std::string& name : node.outputs) {
    if (!name.empty()) {
      own.values.emplace(own.outputs.emplace_back(name), graph.value(name));
    }
  }
  return own;
}

}  // namespace

bool is_huge(const Graph& graph) { return largest_map(graph) > slab_elements; }

int64_t largest_sample(const Graph& graph) {
  int64_t largest = 0;
  for (const auto& [name, value] : graph.values) {
    if (const int64_t elements = value.type.elements();
        elements > slab_elements && !value.constant) {
      largest = std::max(largest, elements / value.type.shape[0]);
    }
  }
  return largest;
}

std::optional<Slabs> Slabs::of(const Graph& graph, int64_t most_elements) {
  const int64_t largest = largest_map(graph);
  const auto is_structural = [](const Node& node) { return find_operator(node.op).structural; };
  if (largest <= most_elements || std::ranges::any_of(graph.nodes, is_structural)) {
    return std::nullopt;
  }
  const Shape& result = graph.value(graph.outputs.at(0)).type.shape;
  const int64_t samples = result.empty() ? 0 : result[0];
  if (samples <= 2 || !keeps_samples_apart(graph, samples)) {
    return std::nullopt;
  }
  return Slabs(graph, samples, std::max<int64_t>(most_elements / ceil_div(largest, samples), 1));
}

Graph Slabs::graph(int64_t slab) const {
  return narrowed(graph_, samples_, first_sample(slab), size(slab));
}

Tensor Slabs::part(const Tensor& whole, int64_t slab) const {
  return samples_of(whole, first_sample(slab), size(slab));
}

void Slabs::put(const Tensor& part, int64_t slab, Tensor& whole) const {
  const size_t offset = whole.bytes().size() / samples_ * first_sample(slab);
  std::ranges::copy(part.bytes(), whole.bytes().subspan(offset).begin());
}

std::vector<Tensor> input_data(const Graph& graph) {
  std::vector<Tensor> inputs;
  for (const std::string& name : graph.inputs) {
    inputs.push_back(graph.value(name).data.value());
  }
  return inputs;
}

bool only_moves_codes(const Graph& graph) {
  const TensorType& result = graph.value(graph.outputs.at(0)).type;
  const auto is_alike = [&](const auto& entry) {
    const TensorType& type = entry.second.type;
    return !type.quantisation ||
           (type.quantisation == result.quantisation && type.dtype == result.dtype);
  };
  return result.quantisation && std::ranges::all_of(graph.values, is_alike) &&
         std::ranges::all_of(graph.nodes, [](const Node& node) {
           return find_operator(node.op).effect == Effect::moves;
         });
}

void evaluate_node_on_host(Graph& graph, const Node& node, const Arithmetic& arithmetic) {
  const Graph own = graph_of(graph, node);
  if (is_huge(own) && only_moves_codes(own)) {
    return evaluate_node_fixed(graph, node, arithmetic);
  }
  const std::optional<Slabs> slabs = Slabs::of(own);
  if (!slabs) {
    return evaluate_node_dequantised(graph, node);
  }
  for (const std::string& name : own.outputs) {
    graph.value(name).data.emplace(graph.value(name).type);
  }
  for (int64_t slab = 0; slab < slabs->count(); ++slab) {
    Graph part = slabs->graph(slab);
    evaluate_node_dequantised(part, node);
    for (const std::string& name : own.outputs) {
      slabs->put(part.value(name).data.value(), slab, graph.value(name).data.value());
    }
  }
}

}  // namespace opsweep
