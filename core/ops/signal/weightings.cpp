// Operators that make the weights of a spectrogram from a few numbers.

#include "core/formats/onnx_types.h"
#include "core/ops/counts.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

constexpr TypeSet weighting_types = types::ieee | types::bfloat | types::integers;

OutputTypes weighting_of_shape(const NodeView& node, Shape shape) {
  const DType type = dtype_from_onnx(node.integer("output_datatype"));
  node.require(weighting_types.contains(type), "output_datatype cannot be {}", name_of(type));
  return {{type, std::move(shape)}};
}

Operator cosine_window() {
  return {.family = "cosine_window",
          .versions = {17},
          .operands = {typed_parameter("size", types::indices)},
          .attributes = {{"output_datatype", 1}, {"periodic", 1}},
          .types = {{weighting_types}},
          .infer = [](auto& node) { return weighting_of_shape(node, {count_input(node, 0, 0)}); },
          .effect = Effect::constant};
}

Operator hamming_window() {
  Operator op = cosine_window();
  op.versions.push_back(29);
  op.attributes.push_back({.name = "alpha", .initial = 0.54F, .since = 29});
  op.attributes.push_back({.name = "beta", .initial = 0.46F, .since = 29});
  return op;
}

OutputTypes infer_mel_matrix(const NodeView& node) {
  for (const size_t i : {2, 3, 4}) {
    node.require(node.input(i).elements() == 1, "{} must hold one value",
                 node.op().operand(i).name);
  }
  return weighting_of_shape(node, {count_input(node, 1, 1) / 2 + 1, count_input(node, 0, 0)});
}

const bool registered = operators().add({
    {"BlackmanWindow", cosine_window()},
    {"HammingWindow", hamming_window()},
    {"HannWindow", cosine_window()},
    {"MelWeightMatrix",
     {.family = "mel_matrix",
      .versions = {17},
      .operands = {typed_parameter("num_mel_bins", types::indices),
                   typed_parameter("dft_length", types::indices),
                   typed_parameter("sample_rate", types::indices),
                   float_parameter("lower_edge_hertz", {}),
                   float_parameter("upper_edge_hertz", {})},
      .attributes = {{"output_datatype", 1}},
      .types = {{weighting_types}},
      .infer = infer_mel_matrix,
      .effect = Effect::constant}},
});

}  // namespace
}  // namespace opsweep
