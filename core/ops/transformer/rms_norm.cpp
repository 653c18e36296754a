#include "core/ops/transformer/rms_norm.h"

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// The schema gives the output the scale's type.
OutputTypes infer_rms_norm(const NodeView& node) {
  rms_norm_of(node);  // throws for a bad attribute
  node.require(broadcast(node.shape(1), node.shape(0)) == node.shape(0),
               "the scale is {}, which does not broadcast to {}", to_string(node.shape(1)),
               to_string(node.shape(0)));
  return {{node.input(1).real_dtype(), node.shape(0)}};
}

const bool registered = operators().add({
    {"RMSNormalization",
     {.family = "rms_norm",
      .versions = {23},
      .operands = {{"input"}, float_parameter("scale", {-2, 2})},
      .attributes = {{"axis", -1}, {"epsilon", 1e-5F}, {"stash_type", 1}},
      .types = floats_with_bfloat_from(23),
      .infer = infer_rms_norm,
      .features = {axis_feature(),
                   {"length", "elements that share a mean square",
                    [](auto& n) { return rms_norm_of(n).length; }, 1},
                   {"rows", "number of mean squares", [](auto& n) { return rms_norm_of(n).rows; },
                    1}}}},
});

}  // namespace

RmsNorm rms_norm_of(const NodeView& node) {
  const AxisSplit split = split_around(node.shape(0), node.axis(), node.shape(0).size());
  const DType stash_type = dtype_from_onnx(node.integer("stash_type"));
  node.require((types::ieee | types::bfloat).contains(stash_type), "stash_type cannot be {}",
               name_of(stash_type));
  return {split.outer, split.length, node.real("epsilon"), stash_type};
}

}  // namespace opsweep
