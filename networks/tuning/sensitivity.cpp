#include "networks/tuning/sensitivity.h"

#include <algorithm>

#include "compiler/folding.h"
#include "networks/execution.h"
#include "networks/inputs/samples.h"
#include "networks/similarity.h"
#include "networks/tuning/parallel.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

constexpr double no_cosine = 2;

/// A model with its scales, whose nodes are run one at a time on the float model's values.
class QuantisedNodes {
 public:
  QuantisedNodes(CompiledModel& model, const RangeOf& range_of, const Arithmetic& arithmetic)
      : graph_(quantise_graph(std::move(model.formatted), range_of, arithmetic)),
        arithmetic_(arithmetic) {
    for (const Node& node : graph_.nodes) {
      if (model.roles.at(node.name).accelerated) {
        accelerated_[node.name] = &node;
      }
    }
  }

  /// Null if it is not on the accelerator.
  const Node* find(const std::string& name) const {
    return accelerated_.contains(name) ? accelerated_.at(name) : nullptr;
  }

  bool is_wide(const std::string& name) const {
    const Node* node = find(name);
    return node != nullptr && std::ranges::any_of(node->reads(), [&](const std::string& input) {
             return graph_.value(input).type.dtype == DType::int16;
           });
  }

  /// The results of a node of `real`, by their names there.
  std::map<std::string, Tensor> results(const Graph& real, const Node& plain) const {
    const Node& node = *find(plain.name);
    Graph alone{.opset = graph_.opset, .nodes = {node}};
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!node.inputs[i].empty()) {
        Value& input = alone.values[node.inputs[i]] = graph_.value(node.inputs[i]);
        if (!input.constant) {
          input.data = converted(real.value(plain.inputs[i]).data.value(), input.type);
        }
      }
    }
    std::vector<std::string> outputs = node.outputs;
    std::erase(outputs, "");
    for (const std::string& name : outputs) {
      alone.values[name] = graph_.value(name);
    }
    run_as_accelerated(alone, alone.nodes[0], arithmetic_);
    std::map<std::string, Tensor> results;
    for (const std::string& name : outputs) {
      const Tensor& result = alone.value(name).data.value();
      results.emplace(name, converted(result, real.value(name).type));
    }
    return results;
  }

 private:
  Graph graph_;
  const Arithmetic& arithmetic_;
  std::map<std::string, const Node*> accelerated_;
};

/// How far the outputs of an evaluated graph move if some of its tensors are replaced.
double effect_of(const std::map<std::string, Tensor>& results, const Graph& real) {
  Graph changed = real;
  TensorNames moved;
  for (const auto& [name, values] : results) {
    changed.value(name).data = values;
    moved.insert(name);
  }
  try {
    for (const Node& node : changed.nodes) {
      if (std::ranges::any_of(node.reads(), [&](auto& name) { return moved.contains(name); })) {
        run_on_host(changed, node);
        moved.insert(node.outputs.begin(), node.outputs.end());
      }
    }
  } catch (const InputError&) {
    return no_cosine;  // sizes that depend on the data no longer fit
  }
  return distance_between(real.output_data(), changed.output_data());
}

double error_in(const std::map<std::string, Tensor>& results, const Graph& real) {
  double worst = 0;
  for (const auto& [name, values] : results) {
    worst = std::max(worst, similarity_of(real.value(name).data.value(), values).relative_error());
  }
  return worst;
}

/// Running all that follows a node is the cost, so a small error's effect is scaled to another's.
Sensitivity measure_node(const Graph& real, const Node& node, const QuantisedNodes& narrow,
                         const QuantisedNodes* wide, double tolerable) {
  Sensitivity found;
  const NodeView view(real, node);
  for (size_t i = 0; i < view.input_count(); ++i) {
    if (view.is_feature_map(i)) {
      found.tensors.insert(node.inputs[i]);
    }
  }
  found.tensors.insert(node.outputs.begin(), node.outputs.end());
  // One that moves a single tensor keeps its codes, whose error its neighbours have too.
  if (view.op().effect == Effect::moves && found.tensors.size() == 2) {
    return found;
  }
  const std::map<std::string, Tensor> coarse = narrow.results(real, node);
  found.narrow = effect_of(coarse, real);
  if (wide != nullptr && wide->is_wide(node.name)) {
    const std::map<std::string, Tensor> fine = wide->results(real, node);
    const double share = std::pow(error_in(fine, real) / error_in(coarse, real), 2);
    found.wide =
        found.narrow <= tolerable && share <= 1 ? found.narrow * share : effect_of(fine, real);
  }
  return found;
}

}  // namespace

double distance_between(std::span<const Tensor> expected, std::span<const Tensor> actual) {
  double worst = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    worst = std::max(
        worst, 1 - similarity_of_outputs(expected[i], actual[i]).cosine().value_or(1 - no_cosine));
  }
  return worst;
}

std::vector<Sensitivity> measure_sensitivities(
    CompiledModel usual, std::optional<CompiledModel> widest, const RangeOf& range_of,
    const Arithmetic& arithmetic, const std::vector<Tensor>& sample, double tolerable) {
  const QuantisedNodes narrow(usual, range_of, arithmetic);
  std::optional<QuantisedNodes> wide;
  if (widest) {
    wide.emplace(*widest, range_of, arithmetic);
  }
  Graph& real = usual.rewritten;
  real.bind_inputs(as_inputs_of(real, sample));
  evaluate_graph(real, run_on_host);
  std::vector<Sensitivity> of_parts(real.nodes.size());
  for_each_in_parallel(real.nodes.size(), [&](size_t i) {
    if (narrow.find(real.nodes[i].name) != nullptr) {
      of_parts[i] = measure_node(real, real.nodes[i], narrow, wide ? &*wide : nullptr, tolerable);
    }
  });
  std::map<size_t, Sensitivity> by_origin;
  std::map<std::string, size_t> writers;
  for (size_t i = 0; i < of_parts.size(); ++i) {
    const Sensitivity& part = of_parts[i];
    if (part.tensors.empty()) {
      continue;
    }
    const size_t origin = usual.roles.at(real.nodes[i].name).origin.value();
    Sensitivity& whole = by_origin[origin];
    if (part.wide || whole.wide) {
      whole.wide = whole.wide.value_or(whole.narrow) + part.wide.value_or(part.narrow);
    }
    whole.narrow += part.narrow;
    whole.tensors.insert(part.tensors.begin(), part.tensors.end());
    writers[real.nodes[i].outputs[0]] = origin;
  }
  std::vector<Sensitivity> all;
  for (size_t origin = 0; origin < usual.nodes.size(); ++origin) {
    const NodePlan& plan = usual.nodes[origin];
    // A node that was folded or fused into another stands alone again once that one leaves.
    const auto writer = writers.find(plan.result);
    const bool is_merged = writer != writers.end() && plan.placement <= Placement::folded;
    if (by_origin.contains(origin) || is_merged) {
      all.push_back(by_origin.at(by_origin.contains(origin) ? origin : writer->second));
      all.back().node = plan.name;
    }
  }
  return all;
}

}  // namespace opsweep
