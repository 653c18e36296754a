#include "compiler/quantiser.h"

#include <algorithm>
#include <cmath>

#include "core/links.h"
#include "core/ops/operator.h"
#include "reference_ops/fixed/encoding.h"
#include "reference_ops/quantisation.h"
#include "reference_ops/statistics.h"

namespace opsweep {
namespace {

/// The range of each slice of a float32 constant along an axis, or of the whole if it is negative.
std::vector<Interval> ranges_along(const Value& constant, int axis) {
  const Shape& shape = constant.type.shape;
  const AxisSplit split =
      axis < 0 ? AxisSplit{1, 1, element_count(shape)} : split_around(shape, axis, axis + 1);
  if (!constant.data) {
    return std::vector<Interval>(split.length, {-1, 1});
  }
  std::vector<Interval> ranges(split.length, {0, 0});
  const auto* values = constant.data->data<float>();
  for (int64_t row = 0; row < split.outer * split.length; ++row) {
    Interval& range = ranges[row % split.length];
    const Extremes own = finite_extremes(std::span(values + row * split.inner, split.inner));
    range = {std::min<double>(range.low, own.low), std::max<double>(range.high, own.high)};
  }
  return ranges;
}

/// The scales of a product's sums, one for each scale of its weights, laid along `axis`.
Quantisation sum_scales(const NodeView& node, int axis) {
  Quantisation sums{node.input(1).quantisation.value().scales, 0, axis};
  for (float& scale : sums.scales) {
    scale *= node.input(0).quantisation.value().scale();
  }
  return sums;
}

class Quantiser {
 public:
  Quantiser(FormattedGraph& formatted, const RangeOf& range_of, const Arithmetic& arithmetic)
      : formatted_(formatted),
        graph_(formatted.graph),
        links_(graph_),
        range_of_(range_of),
        arithmetic_(arithmetic) {}

  void settle(const NodeView& node) {
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (!node.has_input(i) || !node.is_constant(i)) {
        continue;
      }
      Value& constant = graph_.value(node.node().inputs[i]);
      if (is_unsettled(node.node().inputs[i])) {
        if (constant.type.quantisation) {
          constant.type.quantisation = constant_encoding(node, i);
        }
        if (constant.data) {
          constant.data = converted(*constant.data, constant.type);
        }
      }
      if (!constant.is_evaluated()) {
        constant.data.emplace(constant.type);
      }
    }
    for (const std::string& name : node.node().outputs) {
      if (is_unsettled(name) && graph_.value(name).type.quantisation) {
        graph_.value(name).type.quantisation = result_encoding(node, name);
      }
    }
  }

 private:
  bool is_unsettled(const std::string& name) const { return formatted_.unsettled.contains(name); }

  Quantisation encode(Interval range, DType codes) const {
    return encode_range(range.low, range.high, codes, arithmetic_);
  }

  Quantisation constant_encoding(const NodeView& node, size_t i) const {
    const Value& constant = graph_.value(node.node().inputs[i]);
    const Shape& shape = constant.type.shape;
    const OperandKind kind = node.op().operand(i).kind;
    if (kind == OperandKind::bias && i == 2 && node.input(0).quantisation &&
        node.input(1).quantisation) {
      Quantisation sums = sum_scales(node, std::max(static_cast<int>(shape.size()) - 1, 0));
      if (sums.per_channel() && (shape.empty() || shape.back() != std::ssize(sums.scales))) {
        sums = {{std::ranges::max(sums.scales)}};
      }
      return sums;
    }
    if (kind == OperandKind::weights && constant.type.dtype == DType::int8) {
      return weight_encoding(node, constant);
    }
    return encode(ranges_along(constant, -1)[0], constant.type.dtype);
  }

  /// Symmetric, with a scale for each output channel if the operator has such an axis.
  Quantisation weight_encoding(const NodeView& node, const Value& weights) const {
    const int axis = node.op().weight_axis ? node.op().weight_axis(node) : -1;
    const std::vector<Interval> ranges = ranges_along(weights, axis);
    const bool has_biases = node.op().weight_axis && node.has_data(2) && node.is_constant(2) &&
                            node.data(2).dtype() == DType::float32 && node.input(0).quantisation &&
                            node.data(2).size() == std::ssize(ranges);
    Quantisation encoding{{}, 0, std::max(axis, 0)};
    for (int64_t c = 0; c < std::ssize(ranges); ++c) {
      // A dead channel's weights are tiny. Its bias must still fit 32 bits in the unit of its sums.
      const double least =
          has_biases ? std::abs(node.data(2).real(c)) / node.input(0).scale() * 0x1p-30 : 0;
      const double scale = std::max(std::max(-ranges[c].low, ranges[c].high) / 127, least);
      encoding.scales.push_back(std::max(static_cast<float>(scale), 0x1p-40F));
    }
    return encoding;
  }

  /// The input whose codes the node passes on, if there is one.
  static const TensorType* passed_on(const NodeView& node) {
    // Padding brings in a value of its own.
    if (node.op().effect == Effect::computes || node.node().op == "Pad") {
      return nullptr;
    }
    for (size_t i = 1; i < node.input_count(); ++i) {
      if (node.has_input(i) && node.input(i).quantisation) {
        return nullptr;
      }
    }
    return node.has_input(0) && node.input(0).quantisation ? &node.input(0) : nullptr;
  }

  Quantisation result_encoding(const NodeView& node, const std::string& name) const {
    const DType codes = graph_.value(name).type.dtype;
    if (codes == DType::int32) {
      return sum_scales(node, 1);
    }
    if (formatted_.conversions.contains(node.node().name)) {
      return encode(range_of_(node.node().inputs[0], codes), codes);
    }
    if (const TensorType* input = passed_on(node); input != nullptr && input->dtype == codes) {
      return input->quantisation.value();
    }
    const Node* reader = links_.sole_reader(name);
    if (reader == nullptr || !is_clamp(*reader) ||
        graph_.value(reader->outputs[0]).type.dtype != codes) {
      return encode(range_of_(name, codes), codes);
    }
    const std::string& clamped = reader->outputs[0];
    return is_unsettled(clamped) ? encode(range_of_(clamped, codes), codes)
                                 : graph_.value(clamped).type.quantisation.value();
  }

  FormattedGraph& formatted_;
  Graph& graph_;
  Links links_;
  const RangeOf& range_of_;
  const Arithmetic& arithmetic_;
};

}  // namespace

Graph quantise_graph(FormattedGraph formatted, const RangeOf& range_of,
                     const Arithmetic& arithmetic) {
  Quantiser quantiser(formatted, range_of, arithmetic);
  for (const Node& node : formatted.graph.nodes) {
    quantiser.settle({formatted.graph, node});
  }
  return std::move(formatted.graph);
}

}  // namespace opsweep
