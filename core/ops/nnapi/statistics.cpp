#include <set>

#include "core/formats/onnx_types.h"
#include "core/ops/nnapi/operation.h"
#include "core/ops/operands.h"

namespace opsweep::nnapi {
namespace {

/// An axis may be named twice.
Integers reduced_axes_in(const NodeView& node) {
  std::set<int64_t> axes;
  for (const int64_t axis : node.integers("axes")) {
    axes.insert(static_cast<int64_t>(node.normalised_axis(axis, node.rank(0))));
  }
  return {axes.begin(), axes.end()};
}

int64_t reduced_size(const NodeView& node) {
  int64_t size = 1;
  for (const int64_t axis : reduced_axes_in(node)) {
    size *= node.shape(0)[axis];
  }
  return size;
}

bool define_reduction(const std::string& name, const std::string& op, Effect effect) {
  return define(name,
                {.family = "reduction",
                 .attributes = {{"axes"}, {"keep_dims", 0}, scalars_attribute()},
                 .types = {{numbers}},
                 .effect = effect,
                 .terms = reduced_size},
                [op](const NodeView& node, Parts& parts) {
                  const std::string result = parts.add(
                      op, {parts.input(0), parts.list(reduced_axes_in(node))},
                      {{"keepdims", node.integer("keep_dims")}, {"noop_with_empty_axes", 1}});
                  return at_least_a_vector(node, parts, result);
                });
}

Operator along_axis(std::vector<AttributeSpec> attributes, TypeSet types = floats) {
  attributes.push_back({"axis", -1});
  return {.family = "along_axis",
          .attributes = std::move(attributes),
          .types = {{types}},
          .features = {axis_feature()}};
}

bool define_arg_extreme(const std::string& name, const std::string& op) {
  return define(
      name, along_axis({scalars_attribute()}, numbers), [op](const NodeView& node, Parts& parts) {
        const std::string index =
            parts.add(op, {parts.input(0)}, {{"axis", node.integer("axis")}, {"keepdims", 0}});
        return at_least_a_vector(node, parts,
                                 parts.add("Cast", {index}, {{"to", onnx_type(DType::int32)}}));
      });
}

/// Codes stay as they are under `beta`, which goes into their scale.
bool define_softmax(const std::string& name, const std::string& op) {
  return define(name, along_axis({{"beta", 1.0F}}), [op](const NodeView& node, Parts& parts) {
    const double beta = node.real("beta");
    node.require(beta > 0, "beta is {}, not positive", beta);
    const Attributes axis{{"axis", node.integer("axis")}};
    if (beta == 1) {
      return parts.add(op, {parts.input(0)}, axis);
    }
    return in_float32(parts, parts.input(0), [&](const std::string& input) {
      Quantisation codes = node.input(0).quantisation.value_or(Quantisation());
      codes.scales = {static_cast<float>(codes.scale() * beta)};
      const std::string scaled = parts.add("Mul", {input, factor_for(parts, input, beta)});
      return parts.add(op, {held_as(parts, scaled, node.input(0).dtype, codes)}, axis);
    });
  });
}

/// ONNX's works along channels, and divides `alpha` by the window's size.
std::string local_response_normalisation(const NodeView& node, Parts& parts) {
  const int64_t radius = node.integer("radius");
  node.require(0 <= radius && radius < 1 << 20, "radius is {}, outside [0, 2^20)", radius);
  const int64_t size = 2 * radius + 1;
  const auto [outer, length, inner] = split_around(node.shape(0), node.axis(), node.axis() + 1);
  const std::string result =
      parts.add("LRN", {parts.reshape(parts.input(0), {outer, length, inner, 1})},
                {{"size", size},
                 {"alpha", static_cast<float>(node.real("alpha") * static_cast<double>(size))},
                 {"beta", static_cast<float>(node.real("beta"))},
                 {"bias", static_cast<float>(node.real("bias"))}});
  return parts.reshape(result, node.shape(0));
}

std::string instance_normalisation(const NodeView& node, Parts& parts) {
  const int64_t channels = channels_first_shape(node)[1];
  const auto for_each_channel = [&](const char* name) {
    return parts.derived({channels}, {}, [&] { return std::vector(channels, node.real(name)); });
  };
  return in_channels_first(node, parts, [&](const std::string& image) {
    return parts.add("InstanceNormalization",
                     {image, for_each_channel("gamma"), for_each_channel("beta")},
                     {{"epsilon", static_cast<float>(node.real("epsilon"))}});
  });
}

const bool registered =
    define_reduction("MEAN", "ReduceMean", Effect::computes) &&
    define_reduction("REDUCE_SUM", "ReduceSum", Effect::computes) &&
    define_reduction("REDUCE_PROD", "ReduceProd", Effect::computes) &&
    define_reduction("REDUCE_MAX", "ReduceMax", Effect::selects) &&
    define_reduction("REDUCE_MIN", "ReduceMin", Effect::selects) &&
    define_arg_extreme("ARGMAX", "ArgMax") && define_arg_extreme("ARGMIN", "ArgMin") &&
    define_softmax("SOFTMAX", "Softmax") && define_softmax("LOG_SOFTMAX", "LogSoftmax") &&
    define("L2_NORMALIZATION", along_axis({}),
           [](const NodeView& node, Parts& parts) {
             return parts.add("LpNormalization", {parts.input(0)},
                              {{"axis", node.integer("axis")}});
           }) &&
    define("LOCAL_RESPONSE_NORMALIZATION",
           along_axis({{"radius", 2}, {"bias", 1.0F}, {"alpha", 1.0F}, {"beta", 0.5F}}),
           local_response_normalisation) &&
    define(
        "INSTANCE_NORMALIZATION",
        {.attributes = {{"gamma", 1.0F}, {"beta", 0.0F}, {"epsilon", 1e-4F}, layout_attribute()}},
        instance_normalisation);

}  // namespace
}  // namespace opsweep::nnapi
