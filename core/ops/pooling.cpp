#include "core/ops/pooling.h"

#include <algorithm>

#include "core/ops/operands.h"
#include "core/ops/window.h"

namespace opsweep {
namespace {

void check_exponent(const NodeView& node) {
  node.require(!node.has("p") || pool_exponent(node) > 0, "p must be positive");
}

OutputTypes infer_pool(const NodeView& node) {
  check_exponent(node);
  const Window window = window_of(node);
  return with_shape(node, output_shape({node.shape(0)[0], node.shape(0)[1]}, window));
}

OutputTypes infer_max_pool(const NodeView& node) {
  OutputTypes outputs = infer_pool(node);
  if (node.opset() >= 8) {
    outputs.push_back({DType::int64, outputs[0].shape});
  }
  return outputs;
}

int64_t window_size(const NodeView& node) { return element_count(node.integers("kernel_shape")); }

OutputTypes infer_global_pool(const NodeView& node) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  check_exponent(node);
  Shape shape(node.rank(0), 1);
  shape[0] = node.shape(0)[0];
  shape[1] = node.shape(0)[1];
  return with_shape(node, shape);
}

int64_t plane_size(const NodeView& node) { return element_count(node.shape(0), 2, node.rank(0)); }

OutputTypes infer_unpool(const NodeView& node) {
  const Window window = transposed_window_of(node);
  require_shape(node, 1, node.shape(0));
  require_shape(node, 2, {node.rank(0)});
  const Shape least = output_shape({node.shape(0)[0], node.shape(0)[1]}, window);
  const Shape shape = node.has_input(2) ? node.data(2).integers() : least;
  node.require(std::ranges::equal(shape, least, std::greater_equal()),
               "output_shape {} is smaller than {}", fmt::join(shape, "x"), fmt::join(least, "x"));
  return with_shape(node, shape);
}

const bool registered = operators().add({
    {"MaxPool",
     {.family = "pooling",
      .versions = {1, 8, 10, 11, 12, 22},
      .operands = {{"input"}},
      .attributes = with_window_attributes({{.name = "storage_order", .initial = 0, .since = 8},
                                            {.name = "ceil_mode", .initial = 0, .since = 10},
                                            {.name = "dilations", .since = 10}}),
      .types = {{types::ieee}, {{DType::int8, DType::uint8}, 12}, {types::bfloat, 22}},
      .infer = infer_max_pool,
      .effect = Effect::selects,
      .features = with_window_features({}),
      .terms = window_size}},
    {"AveragePool",
     {.family = "pooling",
      .versions = {1, 7, 10, 11, 19, 22},
      .operands = {{"input"}},
      .attributes = with_window_attributes({{.name = "count_include_pad", .initial = 0, .since = 7},
                                            {.name = "ceil_mode", .initial = 0, .since = 10},
                                            {.name = "dilations", .since = 19}}),
      .types = {{types::ieee}, {types::bfloat, 22}},
      .infer = infer_pool,
      .features = with_window_features({}),
      .terms = window_size}},
    {"GlobalAveragePool",
     {.family = "global_pooling",
      .versions = {1, 22},
      .operands = {{"input"}},
      .types = {{types::ieee}, {types::bfloat, 22}},
      .infer = infer_global_pool,
      .terms = plane_size}},
    {"GlobalMaxPool",
     {.family = "global_pooling",
      .versions = {1, 22},
      .operands = {{"input"}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_global_pool,
      .effect = Effect::selects,
      .terms = plane_size}},
    {"LpPool",
     {.family = "pooling",
      .versions = {2, 11, 18, 22},
      .operands = {{"input"}},
      .attributes = with_window_attributes({{"p", 2},
                                            {.name = "ceil_mode", .initial = 0, .since = 18},
                                            {.name = "dilations", .since = 18}}),
      .types = floats_with_bfloat_from(22),
      .infer = infer_pool,
      .features = with_window_features({}),
      .terms = window_size}},
    {"GlobalLpPool",
     {.family = "global_pooling",
      .versions = {2, 22},
      .operands = {{"input"}},
      .attributes = {{"p", 2}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_global_pool,
      .terms = plane_size}},
    {"MaxUnpool",
     {.family = "unpooling",
      .versions = {9, 11, 22},
      .operands = {{"input"},
                   typed_parameter("indices", {DType::int64}),
                   typed_parameter("output_shape", {DType::int64}, Arity::optional)},
      .attributes = {{"kernel_shape"}, {"pads"}, {"strides"}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_unpool,
      .effect = Effect::moves,
      .features = with_window_features({}, transposed_window_of)}},
});

}  // namespace

double pool_exponent(const NodeView& node) {
  const bool is_real = node.opset() == 1 && std::holds_alternative<float>(*node.find("p"));
  return is_real ? node.real("p") : static_cast<double>(node.integer("p"));
}

}  // namespace opsweep
