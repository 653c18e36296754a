#include "conformance/cases/scales.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/contents/fixed_encodings.h"
#include "conformance/cases/slabs.h"
#include "reference_ops/fixed/encoding.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

double power_of_two_above(double value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5 ? value : std::ldexp(1.0, exponent);
}

/// The scales of a node's sums, one for each output channel, laid along `axis`.
Quantisation sum_scales(const NodeView& node, int axis) {
  Quantisation sums{node.input(1).quantisation.value().scales, 0, axis};
  if (node.input(1).quantisation->in_blocks()) {
    // The terms of one sum then have many scales.
    sums.scales = {std::ranges::max(sums.scales)};
  }
  for (float& scale : sums.scales) {
    scale *= node.input(0).quantisation.value().scale();
  }
  return sums;
}

/// A convolution's channels come second, and a matrix product's last.
int channel_axis_of_sums(const NodeView& node) {
  const bool is_convolution =
      node.op().weight_axis && node.rank(1) > 2 && node.op().weight_axis(node) < 2;
  return is_convolution ? 1 : std::max(static_cast<int>(node.output().shape.size()) - 1, 0);
}

Quantisation bias_scales(const NodeView& reader, const Shape& shape) {
  Quantisation sums = sum_scales(reader, static_cast<int>(shape.size()) - 1);
  sums.scales.resize(!shape.empty() && shape.back() == std::ssize(sums.scales) ? sums.scales.size()
                                                                               : 1);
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

Quantisation calibrated(DataSet data, const Tensor& values, DType codes,
                        const Arithmetic& arithmetic) {
  double low = 0;
  double high = 0;
  for (const double value : values.reals()) {
    low = std::isfinite(value) ? std::min(low, value) : low;
    high = std::isfinite(value) ? std::max(high, value) : high;
  }
  if (high - low < 0x1p-60) {
    return {};
  }
  const Quantisation encoded = encode_range(low, high, codes, arithmetic);
  double scale = arithmetic.asymmetric
                     ? encoded.scale()
                     : std::max(-low, high) / static_cast<double>(highest_of(codes));
  if (data == DataSet::extremes) {
    scale *= 0.75;
  } else if (data == DataSet::contrast) {
    // Results that all saturate would hide one that is too large.
    scale *= 1.5;
  } else if (data == DataSet::ties) {
    // At twice the values' own step, every second one is a tie.
    scale = std::max(power_of_two_above(scale), 2 * granularity(values));
  } else if (data == DataSet::sparse) {
    // A dropped tap must move the result by a whole step, even if other results saturate.
    scale = std::min(power_of_two_above(scale), 1.0);
  }
  return {{static_cast<float>(scale)}, encoded.zero_point};
}

/// A random part of the domain, so that zero points differ from tensor to tensor.
Quantisation asymmetric_codes(DataSet data, const Domain& domain, DType codes,
                              const Arithmetic& arithmetic, Random& random) {
  const double low = domain.low * random.real(0.5, 1);
  const double high = domain.high * random.real(0.5, 1);
  Quantisation encoded = encode_range(low, high, codes, arithmetic);
  if (data == DataSet::ties) {
    encoded.scales = {static_cast<float>(power_of_two_above(encoded.scale()))};
  } else if (data == DataSet::sparse) {
    encoded.scales = {1};
    encoded.zero_point =
        std::clamp<int32_t>(encoded.zero_point, lowest_of(codes) + 1, highest_of(codes) - 1);
  }
  return encoded;
}

/// The builder's, or else the profile's usual kind.
Encoding encoding_of(const Target& target, const Encodings& encodings, const Source& source,
                     const NodeView& reader) {
  if (const auto own = encodings.find(source.name); own != encodings.end()) {
    return own->second;
  }
  const Value& value = reader.graph().value(source.name);
  return usual_encoding(
      target, value.type.dtype,
      source.kind == OperandKind::weights && value.constant && reader.op().weight_axis);
}

std::optional<Quantisation> prescribed(const Encoding& encoding, const Graph& graph) {
  return encoding.like.empty() ? encoding.given : graph.value(encoding.like).type.quantisation;
}

bool has_unlike_inputs(const NodeView& node, const Quantisation& codes) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.input(i).quantisation.value_or(codes) != codes) {
      return true;
    }
  }
  return false;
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

/// The graph in real numbers; of a huge one, the first samples.
Graph calibration_run(Graph graph, std::span<const Tensor> inputs) {
  graph.bind_inputs(inputs);
  if (const std::optional<Slabs> slabs = Slabs::of(graph)) {
    graph = slabs->graph(0);
  }
  return evaluate_float(graph, input_data(graph));
}

/// The scales that the target prescribes, or that a bias takes from its operands. Nothing where
/// they are free.
std::optional<Quantisation> forced_scales(const Source& source, const Encoding& encoding,
                                          const NodeView& reader) {
  const TensorType& type = reader.graph().value(source.name).type;
  if (const auto given = prescribed(encoding, reader.graph())) {
    return obeying(encoding, *given, type.dtype);
  }
  if (source.kind == OperandKind::bias) {
    return bias_scales(reader, type.shape);
  }
  return std::nullopt;
}

}  // namespace

Quantisation choose_scales(DataSet data, const Source& source, const Target& target,
                           const Encodings& encodings, const Graph& graph, Random& random) {
  const Value& value = graph.value(source.name);
  const Shape& shape = value.type.shape;
  const NodeView reader(graph, *graph.consumers(source.name).at(0));
  const Encoding encoding = encoding_of(target, encodings, source, reader);
  const auto obeyed = [&](Quantisation chosen) {
    return obeying(encoding, std::move(chosen), graph.value(source.name).type.dtype);
  };
  if (const auto forced = forced_scales(source, encoding, reader)) {
    return *forced;
  }
  if (!encoding.symmetric) {
    return obeyed(
        asymmetric_codes(data, source.domain, value.type.dtype, target.arithmetic, random));
  }
  const int axis = encoding.per_channel ? reader.op().weight_axis(reader) : -1;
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
  return obeyed(quantisation);
}

Quantisation scales_holding(const Tensor& values, const Source& source, const Target& target,
                            const Encodings& encodings, const Graph& graph) {
  const NodeView reader(graph, *graph.consumers(source.name).at(0));
  const Encoding encoding = encoding_of(target, encodings, source, reader);
  const auto obeyed = [&](Quantisation chosen) {
    return obeying(encoding, std::move(chosen), graph.value(source.name).type.dtype);
  };
  if (const auto forced = forced_scales(source, encoding, reader)) {
    return *forced;
  }
  TensorType type = graph.value(source.name).type;
  if (!encoding.symmetric) {
    return obeyed(calibrated(DataSet::random, values, type.dtype, target.arithmetic));
  }
  const int axis = encoding.per_channel ? reader.op().weight_axis(reader) : -1;
  type.quantisation = {std::vector<float>(axis < 0 ? 1 : type.shape[axis]), 0, std::max(axis, 0)};
  std::vector<float>& scales = type.quantisation->scales;
  const ChannelOf channel_of(type);
  const auto highest = static_cast<double>(highest_of(type.dtype));
  for (int64_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values.real(i))) {
      float& scale = scales[channel_of(i)];
      scale = std::max(scale, static_cast<float>(std::abs(values.real(i)) / highest));
    }
  }
  // Any scale holds a channel of zeros, and its bias needs one like the others'.
  const float widest = std::ranges::max(scales);
  std::ranges::replace(scales, 0.0F, widest > 0 ? widest : 1.0F);
  return obeyed(*type.quantisation);
}

void calibrate_node(DataSet data, const Arithmetic& arithmetic, const Encodings& encodings,
                    Graph& graph, const Node& node,
                    const std::function<Tensor(const std::string&)>& real) {
  const NodeView view(graph, node);
  for (const std::string& name : node.outputs) {
    if (name.empty() || !graph.value(name).type.quantisation) {
      continue;
    }
    TensorType& type = graph.value(name).type;
    const Encoding encoding = encodings.contains(name) ? encodings.at(name) : Encoding();
    if (const auto given = prescribed(encoding, graph)) {
      type.quantisation = obeying(encoding, *given, type.dtype);
      continue;
    }
    if (type.dtype == DType::int32) {
      type.quantisation = sum_scales(view, channel_axis_of_sums(view));
      continue;
    }
    type.quantisation = widest_input(view, type.dtype);
    // With zero points, the coarsest input need not hold the others.
    if (view.op().effect == Effect::computes || type.scale() == 0 ||
        (arithmetic.asymmetric && has_unlike_inputs(view, *type.quantisation))) {
      const Quantisation filled = calibrated(data, real(name), type.dtype, arithmetic);
      // A bias is rounded to the unit of the sums, so a finer step would hold nothing but that.
      const float finest = view.op().weight_axis ? std::ranges::max(sum_scales(view, 1).scales) : 0;
      type.quantisation = {{std::max(filled.scale(), finest)}, filled.zero_point};
    }
    type.quantisation = obeying(encoding, *type.quantisation, type.dtype);
  }
}

void calibrate_results(DataSet data, const Arithmetic& arithmetic, const Encodings& encodings,
                       Graph& graph, std::span<const Tensor> inputs) {
  std::optional<Graph> run;
  const auto real = [&](const std::string& name) {
    if (!run) {
      run = calibration_run(graph, inputs);
    }
    return run->value(name).data.value();
  };
  for (const Node& node : graph.nodes) {
    calibrate_node(data, arithmetic, encodings, graph, node, real);
  }
}

}  // namespace opsweep
