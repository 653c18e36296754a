#include "vectors/float_model.h"

#include <algorithm>

#include "conformance/cases/scales.h"
#include "reference_ops/fixed/encoding.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

Quantisation spanning(const Tensor& real, const TensorType& type, Arithmetic arithmetic) {
  Quantisation quantisation = type.quantisation.value();
  arithmetic.asymmetric = arithmetic.asymmetric && !quantisation.per_channel();
  std::vector<std::pair<double, double>> ranges(quantisation.scales.size());
  const ChannelOf channel_of(type);
  for (int64_t i = 0; i < real.size(); ++i) {
    auto& [low, high] = ranges[channel_of(i)];
    low = std::min(low, real.real(i));
    high = std::max(high, real.real(i));
  }
  for (size_t channel = 0; channel < ranges.size(); ++channel) {
    const auto [low, high] = ranges[channel];
    if (low < high) {
      const Quantisation own = encode_range(low, high, type.dtype, arithmetic);
      quantisation.scales[channel] = own.scale();
      quantisation.zero_point = own.zero_point;
    }
  }
  return quantisation;
}

/// A bias is in the units of its node's sums.
Quantisation of_bias(const NodeView& node, Quantisation quantisation) {
  for (int64_t channel = 0; channel < std::ssize(quantisation.scales); ++channel) {
    quantisation.scales[channel] =
        static_cast<float>(node.input(0).scale() * node.input(1).scale(channel));
  }
  return quantisation;
}

void take_inputs_from_graph(Case& test) {
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    test.inputs[i] = test.graph.value(test.graph.inputs[i]).data.value();
  }
}

}  // namespace

Case recalibrated(Case test, const Arithmetic& arithmetic) {
  bool is_quantised = false;
  for (const Node& node : test.graph.nodes) {
    const NodeView view(test.graph, node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!view.has_input(i) || !view.input(i).quantisation ||
          !test.graph.value(node.inputs[i]).data) {
        continue;
      }
      Value& value = test.graph.value(node.inputs[i]);
      const Tensor real = dequantise(*value.data);
      value.type.quantisation = value.type.dtype == DType::int32
                                    ? of_bias(view, *value.type.quantisation)
                                    : spanning(real, value.type, arithmetic);
      value.data = quantise(real, value.type);
      is_quantised = true;
    }
  }
  if (is_quantised) {
    take_inputs_from_graph(test);
    calibrate_results(DataSet::random, arithmetic, {}, test.graph, test.inputs);
  }
  return test;
}

Case without_quantisation(Case test) {
  for (auto& [name, value] : test.graph.values) {
    if (value.type.quantisation) {
      value.type = {DType::float32, value.type.shape};
      value.data = value.data ? std::optional(dequantise(*value.data)) : std::nullopt;
    }
  }
  take_inputs_from_graph(test);
  return test;
}

}  // namespace opsweep
