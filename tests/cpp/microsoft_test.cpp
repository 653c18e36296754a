#include <gtest/gtest.h>

#include "cases.h"
#include "conformance/runs/planning.h"
#include "conformance/verdicts/compare.h"
#include "core/ops/microsoft/contrib.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// The kernels build their parts at one opset, from constants, and in binary64. A list that lacks
/// an operator gets them at the file's opset and in its types.
TEST(Microsoft, PartsGiveTheKernelsResultsAtAnyOpset) {
  const Target target = load_target("onnx-microsoft");
  Selection selection{.filter = "*/random"};
  for (const Row& row : target.rows) {
    if (find_operator(row.op).domain == microsoft::domain) {
      selection.ops.push_back(row.name);
    }
  }
  std::set<std::string> tried;
  for (const CaseSpec& spec : make_plan(target, selection).cases) {
    if (spec.cost > 20000 || spec.type().dtype == DType::bfloat16) {
      continue;
    }
    const Case test = build_case(target, spec, 0);
    const std::vector<Envelope> envelopes = envelopes_of(test);
    // No standard operator takes or gives a tensor of four bits before opset 21.
    const bool has_nibbles = std::ranges::any_of(test.graph.values, [](const auto& entry) {
      return !entry.second.constant && bits_of(entry.second.type.dtype) < 8;
    });
    for (const int opset : {has_nibbles ? 21 : 11, has_nibbles ? 22 : 13, 23}) {
      Graph graph = test.graph;
      graph.opset = opset;
      graph = expand_composites(std::move(graph), [](const NodeView&) { return true; });
      const auto mismatch =
          compare_within(envelopes, evaluate_float(graph, test.inputs).output_data()).mismatch;
      EXPECT_FALSE(mismatch) << spec.id << " at " << opset << ": " << mismatch->message;
    }
    tried.insert(spec.row->name);
  }
  EXPECT_EQ(tried.size(), selection.ops.size());
}

TEST(Microsoft, MatMulNBitsKeepsConstantWeightsInBlocks) {
  const Case test = case_with(load_target("onnx-microsoft"), "com.microsoft.MatMulNBits",
                              {{"k", "33"}, {"zero_points", "packed"}});
  const Graph parts = parts_of(test.subject_view());
  ASSERT_EQ(parts.nodes.size(), 1);
  const TensorType& weights = parts.value(parts.nodes[0].inputs[1]).type;
  EXPECT_EQ(weights.dtype, DType::uint4);
  EXPECT_EQ(weights.shape, (Shape{33, 4}));
  EXPECT_EQ(weights.quantisation.value().block, 32);
  EXPECT_EQ(weights.quantisation.value().zero_points.size(), 2 * 4);
}

}  // namespace
}  // namespace opsweep
