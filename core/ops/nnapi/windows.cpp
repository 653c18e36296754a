#include <algorithm>
#include <numeric>

#include "core/ops/nnapi/operation.h"
#include "core/ops/operands.h"

namespace opsweep::nnapi {
namespace {

bool is_transposed(const NodeView& node) { return node.node().op == "nnapi.TRANSPOSE_CONV_2D"; }

Integers kernel_of(const NodeView& node) {
  if (!node.has_input(1)) {
    return sizes_in(node, "filter", 2, 1);
  }
  node.require(node.rank(1) == 4 && node.input(1).elements() > 0,
               "its filter is {}, not a tensor of rank 4", to_string(node.input(1)));
  return {node.shape(1)[1], node.shape(1)[2]};
}

/// Any odd element goes at the end. A transposed convolution may have a negative total.
void pad_implicitly(WindowAxis& axis, int64_t total, bool same) {
  axis.pad_begin = same ? std::max<int64_t>(total, 0) / 2 : 0;
  axis.pad_end = total - axis.pad_begin;
}

/// Negative padding at the end of a transposed convolution lengthens its output.
Attributes standard_attributes(const NodeView& node) {
  const Window window = window_in(node);
  Integers pads = along(window, &WindowAxis::pad_begin);
  Integers extra;
  for (const WindowAxis& axis : window) {
    pads.push_back(std::max<int64_t>(axis.pad_end, 0));
    extra.push_back(pads.back() - axis.pad_end);
  }
  Attributes attributes{{"kernel_shape", along(window, &WindowAxis::kernel)},
                        {"strides", along(window, &WindowAxis::stride)},
                        {"pads", pads}};
  if (node.has("dilations")) {
    attributes["dilations"] = along(window, &WindowAxis::dilation);
  }
  if (is_transposed(node)) {
    attributes["output_padding"] = extra;
  }
  return attributes;
}

Operator windowed(const char* family, std::vector<AttributeSpec> attributes) {
  attributes.insert(attributes.end(), {{"padding", "explicit", {"explicit", "same", "valid"}},
                                       {"pads", Integers(4, 0)},
                                       {"strides", Integers(2, 1)},
                                       activation_attribute(),
                                       layout_attribute()});
  return {.family = family,
          .attributes = std::move(attributes),
          .features = with_window_features({}, window_in)};
}

Operator with_weights(Operator op, int channel_axis) {
  op.operands = {
      {"input"}, {"weights", OperandKind::weights}, {"bias", OperandKind::bias, Arity::optional}};
  op.terms = [channel_axis](const NodeView& node) {
    return node.input(1).elements() / std::max<int64_t>(node.shape(1).at(channel_axis), 1);
  };
  op.weight_axis = [channel_axis](auto&) { return channel_axis; };
  op.features.push_back(
      {"per_channel", "the weights have a scale for each output channel", [](const NodeView& node) {
         const auto& codes = node.input(1).quantisation;
         return codes && codes->per_channel();
       }});
  return op;
}

int64_t groups_of(const NodeView& node) {
  if (node.node().op == "nnapi.DEPTHWISE_CONV_2D") {
    return channels_first_shape(node)[1];
  }
  return node.has("groups") ? node.integer("groups") : 1;
}

/// `order` takes the filter to ONNX's layout.
bool define_convolution(const std::string& name, AttributeSpec own, int channel_axis,
                        const Integers& order) {
  Operator op = with_weights(windowed("convolution", {std::move(own)}), channel_axis);
  op.features.push_back({"groups", "number of groups", groups_of, 1});
  return define(name, std::move(op), [order](const NodeView& node, Parts& parts) {
    Attributes attributes = standard_attributes(node);
    attributes["group"] = groups_of(node);
    return in_channels_first(node, parts, [&](const std::string& image) {
      const std::string sums =
          parts.add(is_transposed(node) ? "ConvTranspose" : "Conv",
                    {image, parts.transpose(parts.input(1), order), parts.input(2)}, attributes);
      return add_activation(parts, sums, node.text("activation"));
    });
  });
}

using Pool = std::string (*)(Parts& parts, const std::string& image, const Attributes& window);

bool define_pool(const std::string& name, Effect effect, Pool pool) {
  Operator op = windowed("pool", {{"filter"}});
  op.effect = effect;
  op.terms = [](auto& node) { return element_count(kernel_of(node)); };
  return define(name, std::move(op), [pool](const NodeView& node, Parts& parts) {
    for (const WindowAxis& axis : window_in(node)) {
      node.require(std::max(axis.pad_begin, axis.pad_end) < axis.kernel,
                   "its padding is as large as its filter");
    }
    return in_channels_first(node, parts, [&](const std::string& image) {
      return add_activation(parts, pool(parts, image, standard_attributes(node)),
                            node.text("activation"));
    });
  });
}

std::string root_mean_square(Parts& parts, const std::string& image, const Attributes& window) {
  return in_float32(parts, image, [&](const std::string& x) {
    return parts.add("Sqrt", {parts.add("AveragePool", {parts.add("Mul", {x, x})}, window)});
  });
}

/// The input is read as rows as long as the weights'.
std::string fully_connected(const NodeView& node, Parts& parts) {
  node.require(
      node.rank(1) == 2 && node.shape(1)[1] > 0 && node.input(0).elements() % node.shape(1)[1] == 0,
      "the input {} does not divide into rows of the weights {}", to_string(node.shape(0)),
      to_string(node.shape(1)));
  const int64_t length = node.shape(1)[1];
  const std::string rows =
      parts.reshape(parts.input(0), {node.input(0).elements() / length, length});
  const std::string sums = add_activation(
      parts, parts.add("Gemm", {rows, parts.input(1), parts.input(2)}, {{"transB", 1}}),
      node.text("activation"));
  Shape kept = node.shape(0);
  if (!flag_of(node, "keep_dims") || kept.empty()) {
    return sums;
  }
  kept.back() = node.shape(1)[0];
  return parts.reshape(sums, kept);
}

std::string batch_mat_mul(const NodeView& node, Parts& parts) {
  const auto operand = [&](size_t i, const char* adjoint) {
    node.require(node.rank(i) >= 2, "input {} has rank {}, below 2", i, node.rank(i));
    Integers order(node.rank(i));
    std::iota(order.begin(), order.end(), 0);
    if (flag_of(node, adjoint)) {
      std::swap(order.end()[-1], order.end()[-2]);
    }
    return parts.transpose(parts.input(i), order);
  };
  const std::string left = operand(0, "adj_x");
  return parts.add("MatMul", {left, operand(1, "adj_y")});
}

const AttributeSpec dilations{"dilations", Integers(2, 1)};

const bool registered =
    define_convolution("CONV_2D", dilations, 0, {0, 3, 1, 2}) &&
    define_convolution("DEPTHWISE_CONV_2D", dilations, 3, {3, 0, 1, 2}) &&
    define_convolution("GROUPED_CONV_2D", {"groups"}, 0, {0, 3, 1, 2}) &&
    define_convolution("TRANSPOSE_CONV_2D", {"output_size"}, 0, {3, 0, 1, 2}) &&
    define_pool("AVERAGE_POOL_2D", Effect::computes,
                [](Parts& parts, const std::string& image, const Attributes& window) {
                  return parts.add("AveragePool", {image}, window);
                }) &&
    define_pool("MAX_POOL_2D", Effect::selects,
                [](Parts& parts, const std::string& image, const Attributes& window) {
                  return parts.add("MaxPool", {image}, window);
                }) &&
    define_pool("L2_POOL_2D", Effect::computes, root_mean_square) &&
    define("FULLY_CONNECTED",
           with_weights({.attributes = {activation_attribute(), {"keep_dims", 0}}}, 0),
           fully_connected) &&
    define(
        "BATCH_MATMUL",
        {.operands = {{"a"}, {"b"}},
         .attributes = {{"adj_x", 0}, {"adj_y", 0}},
         .types = {{floats | TypeSet{DType::int32}}},
         .terms = [](auto& node) { return node.shape(0).end()[flag_of(node, "adj_x") ? -2 : -1]; }},
        batch_mat_mul);

}  // namespace

Window window_in(const NodeView& node) {
  const Shape image = channels_first_shape(node);
  const Integers kernel = kernel_of(node);
  const Integers strides = sizes_in(node, "strides", 2, 1);
  const Integers spacing =
      node.has("dilations") ? sizes_in(node, "dilations", 2, 1) : Integers(2, 1);
  const Integers pads = sizes_in(node, "pads", 4, 0);
  const std::string& padding = node.text("padding");
  Window window;
  for (size_t i = 0; i < 2; ++i) {
    WindowAxis axis{image[i + 2], kernel[i], strides[i], spacing[i]};
    element_count(Shape{axis.kernel, axis.dilation});  // throws for a span that overflows
    if (padding == "explicit") {
      axis.pad_begin = pads[i];
      axis.pad_end = pads[i + 2];
    } else if (is_transposed(node)) {
      const int64_t reach =
          element_count(Shape{axis.input, axis.stride}) - axis.stride + axis.span();
      pad_implicitly(axis, reach - sizes_in(node, "output_size", 2, 1)[i], padding == "same");
    } else if (padding == "same") {
      const int64_t reach = align_up(axis.input, axis.stride) - axis.stride + axis.span();
      pad_implicitly(axis, std::max<int64_t>(reach - axis.input, 0), true);
    }
    window.push_back(axis);
  }
  return window;
}

}  // namespace opsweep::nnapi
