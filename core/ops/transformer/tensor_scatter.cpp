#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_tensor_scatter(const NodeView& node) {
  const size_t axis = node.axis();
  node.require(axis > 0, "the axis is that of the batch");
  node.require(node.rank(1) == node.rank(0), "the update has rank {}, and the cache {}",
               node.rank(1), node.rank(0));
  Shape update = node.shape(0);
  node.require(node.shape(1)[axis] <= update[axis], "the update has {} positions, and the cache {}",
               node.shape(1)[axis], update[axis]);
  update[axis] = node.shape(1)[axis];
  require_shape(node, 1, update);
  require_shape(node, 2, {update[0]});
  return like_input(node);
}

constexpr TypeSet types_of_opset_24 =
    TypeSet::where([](DType type) { return traits_of(type).first_opset <= 24; });

const bool registered = operators().add({
    {"TensorScatter",
     {.family = "tensor_scatter",
      .versions = {24},
      .operands = {{"input"},
                   {"update"},
                   typed_parameter("write_indices", {DType::int64}, Arity::optional)},
      .attributes = {{"axis", -2}, {"mode", "linear", {"linear", "circular"}}},
      .types = low_bit_types(movable_types(), 24, types_of_opset_24),
      .infer = infer_tensor_scatter,
      .effect = Effect::moves,
      .features = {axis_feature(),
                   {"sequence", "positions that it writes",
                    [](auto& n) { return n.shape(1)[n.axis()]; }, 1},
                   {"capacity", "positions of the cache",
                    [](auto& n) { return n.shape(0)[n.axis()]; }, 1}}}},
});

}  // namespace
}  // namespace opsweep
