#include "compiler/symmetric_codes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/ops/operator.h"
#include "core/values.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

bool may_turn_negative(const NodeView& node, const StatedRanges& ranges) {
  static const std::set<std::string> never{"Abs",  "Exp",     "HardSigmoid", "Relu",
                                           "Sqrt", "Sigmoid", "Softmax"};
  static const std::set<std::string> keeps_sign{"AveragePool", "GlobalAveragePool", "ReduceMean",
                                                "Clip", "Resize"};
  if (never.contains(node.node().op)) {
    return false;
  }
  if (node.op().effect == Effect::computes && !keeps_sign.contains(node.node().op)) {
    return true;
  }
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind == OperandKind::data) {
      const auto range = ranges.find(node.node().inputs[i]);
      if (range == ranges.end() || range->second.low < 0) {
        return true;
      }
    }
  }
  return false;
}

/// Whether symmetric codes would let through values that the old ones cut off. Any node may have
/// had a Relu. Other clamps are looked for only where they cost little, after a product or a sum.
bool may_have_been_clamped(const NodeView& node, Interval range, const StatedRanges& ranges) {
  if (range.low == 0) {
    return may_turn_negative(node, ranges);
  }
  constexpr double steps = 255;
  const bool is_lopsided = std::abs(range.high + range.low) > 2 * (range.high - range.low) / steps;
  return is_lopsided && (node.op().weight_axis || node.node().op == "Add");
}

Node clamp_of(Graph& graph, const Node& after, const std::string& from, const std::string& to,
              Interval range) {
  Node clamp{after.name, "Clip", {from}, {to}};
  if (graph.opset < 11) {
    clamp.attributes = {{"min", static_cast<float>(range.low)},
                        {"max", static_cast<float>(range.high)}};
  } else {
    for (const double bound : {range.low, range.high}) {
      clamp.inputs.push_back(
          graph.add_constant(to + "/bound", Tensor::of_reals(DType::float32, {}, {bound})));
    }
  }
  return clamp;
}

}  // namespace

bool needs_symmetric_codes(const Graph& graph) {
  const bool has_zero_points = std::ranges::any_of(graph.values, [](const auto& entry) {
    const std::optional<Quantisation>& codes = entry.second.type.quantisation;
    return codes && !codes->in_blocks() && codes->zero_point != 0;
  });
  return has_zero_points && std::ranges::none_of(graph.nodes, [](const Node& node) {
           return find_operator(node.op).domain == domains::nnapi;
         });
}

StatedRanges release_codes(Graph& graph) {
  StatedRanges ranges;
  for (auto& [name, value] : graph.values) {
    const std::optional<Quantisation>& codes = value.type.quantisation;
    if (!codes || codes->in_blocks()) {
      continue;
    }
    if (!value.constant) {
      const auto real = [&, &type = value.type](int64_t code) {
        return static_cast<double>(code - codes->zero_point) * type.scale();
      };
      ranges[name] = {real(lowest_of(value.type.dtype)), real(highest_of(value.type.dtype))};
    }
    if (value.data) {
      value.data = dequantise(*value.data);
    }
    value.type = unquantised_type(value.type);
  }
  return ranges;
}

void restore_clamps(Graph& graph, StatedRanges& ranges, const std::function<void(Node&)>& adopt) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    std::vector<Node> clamps;
    for (std::string& name : node.outputs) {
      const auto range = ranges.find(name);
      if (range != ranges.end() && may_have_been_clamped({graph, node}, range->second, ranges)) {
        const std::string unclamped = graph.unused_name(name + "/unclamped");
        graph.values[unclamped] = graph.value(name);
        adopt(clamps.emplace_back(clamp_of(graph, node, unclamped, name, range->second)));
        const double reach = std::max(-range->second.low, range->second.high);
        ranges[unclamped] = {-reach, reach};
        name = unclamped;
      }
    }
    graph.nodes.push_back(std::move(node));
    std::ranges::move(clamps, std::back_inserter(graph.nodes));
  }
}

}  // namespace opsweep
