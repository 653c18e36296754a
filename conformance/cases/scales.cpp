#include "conformance/cases/scales.h"

#include <algorithm>
#include <cmath>

#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

double power_of_two_above(double value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5 ? value : std::ldexp(1.0, exponent);
}

/// The scales of a node's sums, one for each output channel, laid along `axis`.
Quantisation sum_scales(const NodeView& node, int axis) {
  Quantisation sums{node.input(1).quantisation.value().scales, 0, axis};
  for (float& scale : sums.scales) {
    scale *= node.input(0).quantisation.value().scale();
  }
  return sums;
}

/// The largest power of two that divides every value, down to 2^-40.
double granularity(const Tensor& values) {
  double step = 0x1p20;
  for (int64_t i = 0; i < values.size(); ++i) {
    while (step > 0x1p-40 && std::isfinite(values.real(i)) &&
           std::fmod(values.real(i), step) != 0) {
      step /= 2;
    }
  }
  return step;
}

double calibrated_scale(DataSet data, const Tensor& values, DType codes) {
  double largest = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    largest = std::isfinite(values.real(i)) ? std::max(largest, std::abs(values.real(i))) : largest;
  }
  if (largest < 0x1p-60) {
    return 1;
  }
  const double filling = largest / static_cast<double>(highest_of(codes));
  switch (data) {
    case DataSet::extremes:
      return 0.75 * filling;
    case DataSet::ties:
      // At twice the values' own step, every second one is a tie.
      return std::max(power_of_two_above(filling), 2 * granularity(values));
    case DataSet::sparse:
      // A dropped tap must move the result by a whole step, even if other results saturate.
      return std::min(power_of_two_above(filling), 1.0);
    default:
      return filling;
  }
}

/// The coarsest quantisation among the data inputs, which therefore holds them all.
Quantisation widest_input(const NodeView& node, DType codes) {
  Quantisation widest{{0}};
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.input(i).quantisation && node.input(i).dtype == codes &&
        node.input(i).scale() > widest.scale()) {
      widest = node.input(i).quantisation.value();
    }
  }
  return widest;
}

}  // namespace

Quantisation choose_scales(DataSet data, const Source& source, const Graph& graph, Random& random) {
  const Value& value = graph.value(source.name);
  const Shape& shape = value.type.shape;
  const NodeView reader(graph, *graph.consumers(source.name).at(0));
  if (source.kind == OperandKind::bias) {
    Quantisation sums = sum_scales(reader, static_cast<int>(shape.size()) - 1);
    sums.scales.resize(
        !shape.empty() && shape.back() == std::ssize(sums.scales) ? sums.scales.size() : 1);
    return sums;
  }
  const bool may_vary =
      source.kind == OperandKind::weights && value.constant && reader.op().weight_axis;
  const int axis = may_vary ? reader.op().weight_axis(reader) : -1;
  Quantisation quantisation{std::vector<float>(axis < 0 ? 1 : shape[axis], 1.0F), 0,
                            std::max(axis, 0)};
  const double reach = std::max(std::abs(source.domain.low), std::abs(source.domain.high));
  const double filling = reach / static_cast<double>(highest_of(value.type.dtype));
  for (float& scale : quantisation.scales) {
    if (data == DataSet::ties) {
      scale = static_cast<float>(power_of_two_above(filling));
    } else if (data != DataSet::sparse) {
      // Unequal scales, so that operands and channels that were mixed up show.
      scale = static_cast<float>(filling * random.real(0.5, 1));
    }
  }
  return quantisation;
}

void calibrate_results(DataSet data, Graph& graph, std::span<const Tensor> inputs) {
  std::optional<Graph> real;
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    for (const std::string& name : node.outputs) {
      if (name.empty() || !graph.value(name).type.quantisation) {
        continue;
      }
      TensorType& type = graph.value(name).type;
      if (type.dtype == DType::int32) {
        type.quantisation = sum_scales(view, 1);
        continue;
      }
      type.quantisation = widest_input(view, type.dtype);
      if (view.op().effect == Effect::computes || type.scale() == 0) {
        if (!real) {
          real = evaluate_float(graph, inputs);
        }
        const auto scale =
            static_cast<float>(calibrated_scale(data, real->value(name).data.value(), type.dtype));
        // A bias is rounded to the unit of the sums, so a finer step would hold nothing but that.
        const float finest =
            view.op().weight_axis ? std::ranges::max(sum_scales(view, 1).scales) : 0;
        type.quantisation = {{std::max(scale, finest)}};
      }
    }
  }
}

}  // namespace opsweep
