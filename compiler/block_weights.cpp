#include "compiler/block_weights.h"

#include <algorithm>
#include <cmath>

#include "compiler/calibration.h"
#include "core/float_format.h"
#include "core/ops/matrix.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

bool has_float_matrices(const NodeView& node) {
  return (node.node().op == "MatMul" || node.node().op == "Gemm") && node.is_constant(1) &&
         node.rank(1) > 1 && node.input(1).elements() > 0 &&
         types::scales.contains(node.input(1).dtype) && !node.input(1).quantisation;
}

/// The weights in one format, with scales of 1.
TensorType type_in_format(const NodeView& node, DType codes, int64_t size, bool zero_points,
                          std::optional<DType> scale_type) {
  const TensorType& floats = node.input(1);
  const int64_t from_end = matrix_product_of(node).transposed_b ? 1 : 2;
  Quantisation blocks{.axis = static_cast<int>(node.rank(1) - from_end),
                      .block = size,
                      .real_type = floats.dtype,
                      .scale_type = scale_type.value_or(floats.dtype)};
  blocks.scales.assign(element_count(blocks.scales_shape(floats.shape)), 1);
  if (zero_points) {
    blocks.zero_points.resize(blocks.scales.size());
  } else if (!is_float(codes)) {
    blocks.zero_point = static_cast<int32_t>((lowest_of(codes) + highest_of(codes) + 1) / 2);
  }
  return {codes, floats.shape, std::move(blocks)};
}

/// The best first.
std::vector<TensorType> formats_to_try(const NodeView& node, const BlockFormats& formats) {
  std::vector<TensorType> choices;
  for (const DType codes : formats.types) {
    for (const int64_t size : formats.sizes) {
      if (formats.zero_points && !is_float(codes)) {
        choices.push_back(type_in_format(node, codes, size, true, formats.scale_type));
      }
      choices.push_back(type_in_format(node, codes, size, false, formats.scale_type));
    }
  }
  return choices;
}

/// A power of two is rounded up, or it would clip up to a third of a block's range.
float storable_scale(double scale, DType type) {
  if (type == DType::float8_e8m0fnu) {
    int exponent = 0;
    const double fraction = std::frexp(std::clamp(scale, 0x1p-127, 0x1p127), &exponent);
    return std::ldexp(1.0F, fraction == 0.5 ? exponent - 1 : exponent);
  }
  const FloatFormat format = format_of(type);
  return static_cast<float>(round_to(type, std::clamp(scale, format.ulp(0), format.largest())));
}

/// Each block's codes span its finite values and 0.
void fit_blocks(const Tensor& weights, TensorType& type) {
  const ChannelOf block_of(type);
  Quantisation& blocks = type.quantisation.value();
  std::vector<Interval> ranges(blocks.scales.size(), {0, 0});
  for (int64_t i = 0; i < weights.size(); ++i) {
    if (const double value = weights.real(i); std::isfinite(value)) {
      Interval& range = ranges[block_of(i)];
      range = {std::min(range.low, value), std::max(range.high, value)};
    }
  }
  const bool floats = is_float(type.dtype);
  const double highest = floats ? format_of(type.dtype).largest()
                                : static_cast<double>(highest_of(type.dtype) - blocks.zero_point);
  const double lowest =
      floats ? -highest : static_cast<double>(lowest_of(type.dtype) - blocks.zero_point);
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto [low, high] = ranges[i];
    if (blocks.zero_points.empty()) {
      blocks.scales[i] = storable_scale(std::max(low / lowest, high / highest), blocks.scale_type);
    } else {
      blocks.scales[i] = storable_scale((high - low) / (highest - lowest), blocks.scale_type);
      blocks.zero_points[i] =
          static_cast<int32_t>(std::min(lowest + std::round(-low / blocks.scales[i]), highest));
    }
  }
}

/// Gives the node a copy of its weights in the first format that is accepted, if there is one.
bool hold_weights_in_blocks(Graph& graph, Node& node, const BlockFormats& formats,
                            const Accepts& accepts) {
  const std::string original = node.inputs[1];
  const std::string name = graph.unused_name(original + "/blocks");
  for (TensorType& type : formats_to_try({graph, node}, formats)) {
    node.inputs[1] = name;
    Value& weights = graph.values[name] = {std::move(type), true};
    if (accepts({graph, node})) {
      if (const std::optional<Tensor>& floats = graph.value(original).data) {
        fit_blocks(*floats, weights.type);
        weights.data = quantise(*floats, weights.type);
      }
      return true;
    }
  }
  node.inputs[1] = original;
  graph.values.erase(name);
  return false;
}

}  // namespace

std::map<std::string, std::string> quantise_weights_in_blocks(Graph& graph,
                                                              const BlockFormats& formats,
                                                              const Accepts& accepts) {
  std::map<std::string, std::string> changes;
  if (std::ranges::any_of(graph.values, [](const auto& entry) {
        const std::optional<Quantisation>& codes = entry.second.type.quantisation;
        return codes && codes->in_blocks();
      })) {
    return changes;
  }
  for (Node& node : graph.nodes) {
    if (has_float_matrices({graph, node}) &&
        hold_weights_in_blocks(graph, node, formats, accepts)) {
      const TensorType& type = graph.value(node.inputs[1]).type;
      changes[node.name] = fmt::format("its weights become {} in blocks of {}", name_of(type.dtype),
                                       type.quantisation.value().block);
    }
  }
  return changes;
}

}  // namespace opsweep
