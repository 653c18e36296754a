#include "compiler/real_run.h"

#include <algorithm>

#include "compiler/folding.h"
#include "core/values.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

Tensor within_codes(const Tensor& values, const TensorType& coded) {
  const auto real = [&](int64_t code) {
    return static_cast<float>(static_cast<double>(code - coded.quantisation.value().zero_point) *
                              coded.scale());
  };
  const float low = real(lowest_of(coded.dtype));
  const float high = real(highest_of(coded.dtype));
  Tensor held(values.type());
  std::transform(values.data<float>(), values.data<float>() + values.size(), held.data<float>(),
                 [&](float value) { return std::clamp(value, low, high); });
  return held;
}

/// Tensors and bodies count as different.
bool is_same_attribute(const Attributes::value_type& a, const Attributes::value_type& b) {
  const auto equals_b = [&]<class Kind>(const Kind& value) {
    if constexpr (std::equality_comparable<Kind>) {
      return value == std::get<Kind>(b.second);
    }
    return false;
  };
  return a.first == b.first && a.second.index() == b.second.index() &&
         std::visit(equals_b, a.second);
}

bool is_same_node(const Node& a, const Node& b) {
  return a.op == b.op && a.inputs == b.inputs && a.outputs == b.outputs &&
         std::ranges::equal(a.attributes, b.attributes, is_same_attribute);
}

bool is_very_same(const Tensor& a, const Tensor& b) {
  return a.bytes().data() == b.bytes().data() && a.type() == b.type();
}

}  // namespace

void KnownResults::run(Graph& graph, const Node& node) {
  Entry entry{graph.opset, node};
  for (const std::string& name : node.reads()) {
    if (!graph.value(name).type.is_tensor()) {
      run_on_host(graph, node);
      return;
    }
    entry.inputs.push_back(graph.value(name).data.value());
  }
  std::vector<std::string> outputs = node.outputs;
  std::erase(outputs, "");
  if (const auto found = entries_.find(node.name);
      found != entries_.end() && found->second.opset == graph.opset &&
      is_same_node(found->second.node, node) &&
      std::ranges::equal(found->second.inputs, entry.inputs, is_very_same)) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      graph.value(outputs[i]) = found->second.outputs[i];
    }
    return;
  }
  run_on_host(graph, node);
  for (const std::string& name : outputs) {
    entry.outputs.push_back(graph.value(name));
  }
  entries_.insert_or_assign(node.name, std::move(entry));
}

void run_in_reals(Graph graph, std::span<const Tensor> inputs,
                  const std::function<void(const std::string&, const Tensor&)>& observe,
                  KnownResults* known) {
  std::map<std::string, TensorType> coded;
  for (auto& [name, value] : graph.values) {
    if (value.type.quantisation && !value.constant) {
      coded[name] = value.type;
      value.type = unquantised_type(value.type);
    }
  }
  const auto publish = [&](const std::string& name) {
    if (!graph.value(name).type.is_tensor()) {
      return;
    }
    Tensor& values = graph.value(name).data.value();
    if (coded.contains(name)) {
      values = within_codes(values, coded.at(name));
    }
    observe(name, values);
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    graph.value(graph.inputs.at(i)).data = dequantise(inputs[i]);
    publish(graph.inputs[i]);
  }
  const auto step = [&](Graph& own, const Node& node) {
    if (known != nullptr) {
      known->run(own, node);
    } else {
      run_on_host(own, node);
    }
    for (const std::string& name : node.outputs) {
      if (!name.empty()) {
        publish(name);
      }
    }
  };
  evaluate_graph(graph, step, Keep::outputs);
}

}  // namespace opsweep
