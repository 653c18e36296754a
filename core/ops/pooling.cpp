#include "core/ops/window.h"

namespace opsweep {
namespace {

OutputTypes infer_pool(const NodeView& node) {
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
  Shape shape(node.rank(0), 1);
  shape[0] = node.shape(0)[0];
  shape[1] = node.shape(0)[1];
  return with_shape(node, shape);
}

const bool declared = operators().add({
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
      .terms = [](auto& node) { return element_count(node.shape(0), 2, node.rank(0)); }}},
});

}  // namespace
}  // namespace opsweep
