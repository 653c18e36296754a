#include "core/ops/operands.h"

namespace opsweep {
namespace {

TensorType loss_type(const NodeView& node) {
  node.require(node.rank(0) >= 2, "needs scores for a batch of classes, not {}",
               to_string(node.shape(0)));
  Shape labels = node.shape(0);
  labels.erase(labels.begin() + 1);
  require_shape(node, 1, labels);
  require_shape(node, 2, {node.shape(0)[1]});
  return {node.input(0).real_dtype(), node.text("reduction") == "none" ? labels : Shape()};
}

int64_t samples_in_loss(const NodeView& node) {
  return node.text("reduction") == "none" ? 1 : node.input(1).elements();
}

Operator loss(std::string family, std::vector<int> versions,
              OutputTypes (*infer)(const NodeView&)) {
  const int bfloat_since = versions.back();
  return {
      .family = std::move(family),
      .versions = std::move(versions),
      .operands = {{"input"},
                   typed_parameter("labels", types::indices),
                   {.name = "weights", .arity = Arity::optional, .domain = {0.25, 2, true}}},
      .attributes = {{"ignore_index"}, {"reduction", std::string("mean"), {"mean", "sum", "none"}}},
      .types = floats_with_bfloat_from(bfloat_since),
      .infer = infer,
      .terms = samples_in_loss};
}

const bool registered = operators().add({
    {"NegativeLogLikelihoodLoss",
     loss("loss", {12, 13, 22}, [](const NodeView& node) { return OutputTypes{loss_type(node)}; })},
    {"SoftmaxCrossEntropyLoss",
     loss("cross_entropy", {12, 13},
          [](const NodeView& node) { return OutputTypes{loss_type(node), like_input(node)[0]}; })},
});

}  // namespace
}  // namespace opsweep
