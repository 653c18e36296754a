#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

int64_t channels_of(const NodeView& node) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  return node.shape(0)[1];
}

/// The blobs hold running sums, which the third one divides into the mean and the variance.
Names expand_batch_norm(const NodeView& node, Parts& parts) {
  const Shape channels{channels_of(node)};
  node.require(
      node.shape(1) == channels && node.shape(2) == channels && node.input(3).elements() == 1,
      "needs a mean and a variance for each channel, and one factor");
  const auto filled = [&](double value) {
    return parts.derived(channels, {}, [&] { return std::vector(channels[0], value); });
  };
  const Attributes epsilon{{"epsilon", static_cast<float>(node.real("eps"))}};
  if (node.integer("use_global_stats") == 0) {
    // The statistics are the whole batch's, so each channel becomes one instance.
    const Shape shape{node.shape(0)[0], channels[0], element_count(node.shape(0), 2, node.rank(0))};
    const std::string by_channel = parts.transpose(parts.reshape(parts.input(0), shape), {1, 0, 2});
    const std::string normalised = parts.add(
        "InstanceNormalization",
        {parts.reshape(by_channel, {1, shape[1], shape[0] * shape[2]}), filled(1), filled(0)},
        epsilon);
    return {parts.reshape(
        parts.transpose(parts.reshape(normalised, parts.shape(by_channel)), {1, 0, 2}),
        node.shape(0))};
  }
  const auto statistic = [&](size_t operand) {
    return parts.derived(channels, {parts.input(operand), parts.input(3)}, [&] {
      const double factor = node.data(3).real(0);
      std::vector<double> values = node.data(operand).reals();
      for (double& value : values) {
        value = factor == 0 ? 0 : value / factor;
      }
      return values;
    });
  };
  return {parts.add("BatchNormalization",
                    {parts.input(0), filled(1), filled(0), statistic(1), statistic(2)}, epsilon)};
}

Names expand_lrn(const NodeView& node, Parts& parts) {
  const int64_t size = node.integer("local_size");
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  node.require(size > 0 && size % 2 == 1, "local_size is {}, which is not odd", size);
  const std::string input = parts.input(0);
  if (node.text("norm_region") == "ACROSS_CHANNELS") {
    return {parts.add("LRN", {input},
                      {{"size", size},
                       {"alpha", static_cast<float>(node.real("alpha"))},
                       {"beta", static_cast<float>(node.real("beta"))},
                       {"bias", static_cast<float>(node.real("k"))}})};
  }
  // Within a channel Caffe adds 1, whatever k is.
  const std::string mean = parts.add("AveragePool", {parts.add("Mul", {input, input})},
                                     {{"kernel_shape", Integers(2, size)},
                                      {"pads", Integers(4, size / 2)},
                                      {"count_include_pad", 1}});
  const std::string base = add_affine(parts, mean, node.real("alpha"), 1);
  return {parts.add("Mul", {input, parts.add("Pow", {base, parts.scalar(-node.real("beta"))})})};
}

/// Caffe adds eps to the deviation, not to the variance.
Names expand_mvn(const NodeView& node, Parts& parts) {
  node.require(node.rank(0) >= 3, "the input has rank {}, below 3", node.rank(0));
  const auto mean_of = [&](const std::string& name) {
    return add_reduction(parts, "ReduceMean", name, node.integer("across_channels") != 0 ? 1 : 2,
                         node.rank(0));
  };
  const std::string centred = parts.add("Sub", {parts.input(0), mean_of(parts.input(0))});
  if (node.integer("normalize_variance") == 0) {
    return {centred};
  }
  const std::string deviation = parts.add("Sqrt", {mean_of(parts.add("Mul", {centred, centred}))});
  return {parts.add("Div", {centred, add_affine(parts, deviation, 1, node.real("eps"))})};
}

Names expand_normalize(const NodeView& node, Parts& parts) {
  node.require(node.input(1).elements() == 1 || node.input(1).elements() == channels_of(node),
               "needs one scale, or one for each channel");
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  const std::string squares = add_reduction(parts, "ReduceSumSquare", parts.input(0), 1,
                                            node.integer("across_spatial") != 0 ? node.rank(0) : 2);
  const std::string norm = parts.add("Sqrt", {add_affine(parts, squares, 1, node.real("eps"))});
  Shape scales(node.rank(0) - 1, 1);
  scales[0] = node.input(1).elements();
  return {parts.add(
      "Mul", {parts.add("Div", {parts.input(0), norm}), parts.reshape(parts.input(1), scales)})};
}

Operand statistics(std::string name, Domain domain) {
  return {.name = std::move(name), .kind = OperandKind::parameter, .domain = domain};
}

const bool registered =
    define("BatchNorm",
           {"batch_norm_param", 1,
            [](auto& node) {
              return std::vector<Shape>{{channels_of(node)}, {channels_of(node)}, {1}};
            }},
           {.operands = {{"input"},
                         statistics("mean", {-2, 2}),
                         statistics("variance", {0.5, 4}),
                         statistics("factor", {0.5, 3})},
            .attributes = {{"use_global_stats", 1}, {"eps", 1e-5F}},
            .infer = like_input},
           expand_batch_norm) &&
    define(
        "LRN", {"lrn_param"},
        {.attributes = {{"local_size", 5},
                        {"alpha", 1.0F},
                        {"beta", 0.75F},
                        {"k", 1.0F},
                        {"norm_region", "ACROSS_CHANNELS", {"ACROSS_CHANNELS", "WITHIN_CHANNEL"}}}},
        expand_lrn) &&
    define("MVN", {"mvn_param"},
           {.attributes = {{"normalize_variance", 1}, {"across_channels", 0}, {"eps", 1e-9F}}},
           expand_mvn) &&
    define("Normalize",
           {"norm_param", 1,
            [](auto& node) {
              return std::vector<Shape>{
                  node.integer("channel_shared") != 0 ? Shape{} : Shape{channels_of(node)}};
            }},
           {.operands = {{"input"}, statistics("scale", {0.5, 20})},
            .attributes = {{"across_spatial", 1}, {"channel_shared", 1}, {"eps", 1e-10F}}},
           expand_normalize);

}  // namespace
}  // namespace opsweep::caffe
