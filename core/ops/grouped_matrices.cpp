#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_grouped_matmul(const NodeView& node) {
  node.require(node.rank(0) == 2 && node.rank(1) == 3 && node.rank(2) == 2,
               "the input, the weights and the indices have ranks {}, {} and {}, not 2, 3 and 2",
               node.rank(0), node.rank(1), node.rank(2));
  const bool transposed = flag_of(node, "transB");
  const int64_t rows = node.shape(0)[0];
  const int64_t terms = node.shape(0)[1];
  const int64_t groups = node.shape(1)[0];
  const int64_t columns = node.shape(1)[transposed ? 1 : 2];
  const int64_t selections = node.shape(2)[1];
  require_shape(node, 1,
                transposed ? Shape{groups, columns, terms} : Shape{groups, terms, columns});
  require_shape(node, 2, {rows, selections});
  require_shape(node, 3, {groups, columns});
  return with_shape(node, {rows, selections, columns});
}

const bool registered = operators().add({
    {"GroupedMatMul",
     {.family = "grouped_matmul",
      .versions = {29},
      .operands = {{"input"},
                   {"weights", OperandKind::weights},
                   typed_parameter("group_indices", types::indices),
                   {.name = "bias", .arity = Arity::optional}},
      .attributes = {{"transB", 0}},
      .types = floats_with_bfloat_from(29),
      .infer = infer_grouped_matmul,
      .terms = [](auto& node) { return node.shape(0)[1]; }}},
});

}  // namespace
}  // namespace opsweep
