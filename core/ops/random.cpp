#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// The attribute `dtype`, or failing that the input's type.
DType drawn_type(const NodeView& node, TypeSet allowed) {
  const DType type = node.find("dtype") != nullptr ? dtype_from_onnx(node.integer("dtype"))
                                                   : node.input(0).real_dtype();
  node.require(allowed.contains(type), "cannot draw {} at opset {}", name_of(type), node.opset());
  return type;
}

OutputTypes infer_reals(const NodeView& node) {
  return {{drawn_type(node, node.op().types_at(node.opset())),
           node.has_input(0) ? node.shape(0) : node.integers("shape")}};
}

Operator of_shape(std::vector<AttributeSpec> attributes) {
  attributes.insert(attributes.end(), {{"seed"}, {"shape"}, {"dtype", 1}});
  return {.family = "random",
          .versions = {1, 22},
          .attributes = std::move(attributes),
          .types = floats_with_bfloat_from(22),
          .infer = infer_reals,
          .random = true};
}

Operator like_a_tensor(std::vector<AttributeSpec> attributes) {
  attributes.insert(attributes.end(), {{"seed"}, {"dtype"}});
  return {.family = "random",
          .versions = {1, 22},
          .operands = {{.name = "input", .own_types = types::all}},
          .attributes = std::move(attributes),
          .types = floats_with_bfloat_from(22),
          .infer = infer_reals,
          .random = true};
}

OutputTypes infer_multinomial(const NodeView& node) {
  node.require(node.rank(0) == 2 && node.shape(0)[1] > 0,
               "needs a batch of at least one class, not {}", to_string(node.shape(0)));
  return {{drawn_type(node, types::indices), {node.shape(0)[0], node.integer("sample_size")}}};
}

const std::vector<AttributeSpec> normal{{"mean", 0.0F}, {"scale", 1.0F}};
const std::vector<AttributeSpec> uniform{{"low", 0.0F}, {"high", 1.0F}};

const bool registered = operators().add({
    {"RandomNormal", of_shape(normal)},
    {"RandomNormalLike", like_a_tensor(normal)},
    {"RandomUniform", of_shape(uniform)},
    {"RandomUniformLike", like_a_tensor(uniform)},
    {"Bernoulli",
     {.family = "random",
      .versions = {15, 22},
      .operands = {{.name = "input", .domain = {.low = 0, .high = 1, .binding = true}}},
      .attributes = {{"seed"}, {"dtype"}},
      .types = floats_with_bfloat_from(22),
      .infer =
          [](auto& node) { return OutputTypes{{drawn_type(node, types::all), node.shape(0)}}; },
      .random = true}},
    {"Multinomial",
     {.family = "multinomial",
      .versions = {7, 22},
      .operands = {{.name = "input", .domain = {.low = -2, .high = 2, .binding = true}}},
      .attributes = {{"seed"}, {"dtype", 6}, {"sample_size", 1}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_multinomial,
      .random = true}},
});

}  // namespace
}  // namespace opsweep
