#include <gtest/gtest.h>

#include "compiler/compilation.h"
#include "compiler/partition.h"
#include "compiler/rewrites.h"
#include "compiler/vendor_passes.h"
#include "core/links.h"
#include "graphs.h"
#include "scratch.h"

namespace opsweep {
namespace {

using NodeNames = std::vector<std::string>;

NodeNames names_in(const Graph& graph) {
  NodeNames names;
  std::ranges::transform(graph.nodes, std::back_inserter(names), &Node::name);
  return names;
}

bool any_node(const Node& /*node*/) { return true; }

std::vector<double> first_output(Graph graph) {
  graph.bind_inputs(std::vector{GraphMaker::ramp(graph.value("x").type.shape)});
  for (const Node& node : graph.nodes) {
    run_on_host(graph, node);
  }
  return graph.output_data().at(0).reals();
}

GraphMaker with_convolution() {
  return GraphMaker()
      .input("x", {1, 2, 3, 3})
      .constant("w", {4, 2, 1, 1})
      .node("conv", "Conv", {"x", "w"});
}

TEST(Folding, TakesOutWhatIsKnownBeforeExecution) {
  Graph graph = GraphMaker()
                    .input("x", {2, 3})
                    .constant("c", {3})
                    .node("twice", "Add", {"c", "c"})
                    .node("shape", "Shape", {"x"})
                    .node("sum", "Add", {"x", "twice"})
                    .node("y", "Reshape", {"sum", "shape"})
                    .typed({"y"});
  remove_constant_nodes(graph);
  EXPECT_EQ(names_in(graph), (NodeNames{"sum", "y"}));
  EXPECT_EQ(graph.value("twice").data.value().reals(), (std::vector{1.0, 1.5, 2.0}));
}

TEST(NoOps, AChainOfThemLeavesItsSourceAsTheOutput) {
  Graph graph = GraphMaker()
                    .input("x", {2})
                    .node("relu", "Relu", {"x"})
                    .node("same", "Identity", {"relu"})
                    .node("y", "Dropout", {"same"})
                    .typed({"y"});
  EXPECT_EQ(remove_no_ops(graph).size(), 2);
  EXPECT_EQ(graph.outputs, NodeNames{"relu"});
}

TEST(WeightFolding, KeepsTheValues) {
  const Graph before = with_convolution()
                           .constant("each", {4, 1, 1})
                           .node("scaled", "Mul", {"conv", "each"})
                           .node("y", "Add", {"scaled", "each"})
                           .typed({"y"});
  Graph after = before;
  fold_into_weights(after, any_node);
  EXPECT_EQ(names_in(after), NodeNames{"conv"});
  EXPECT_EQ(first_output(after), first_output(before));
}

TEST(WeightFolding, SparesAResultThatIsNeededAsItIsAndAFactorThatVariesInSpace) {
  const auto folds = [](Shape factor, NodeNames outputs) {
    Graph graph = with_convolution()
                      .constant("c", std::move(factor))
                      .node("y", "Mul", {"conv", "c"})
                      .typed(std::move(outputs));
    return !fold_into_weights(graph, any_node).empty();
  };
  EXPECT_TRUE(folds({4, 1, 1}, {"y"}));
  EXPECT_FALSE(folds({4, 1, 1}, {"y", "conv"}));
  EXPECT_FALSE(folds({3}, {"y"}));
}

TEST(Silu, FusesOnlyAGateOnItsOwnInput) {
  const auto fused = [](const std::string& factor, NodeNames outputs) {
    Graph graph = GraphMaker()
                      .input("x", {4})
                      .input("other", {4})
                      .node("gate", "Sigmoid", {"x"})
                      .node("y", "Mul", {factor, "gate"})
                      .typed(std::move(outputs));
    fuse_silu(graph, any_node);
    return graph.nodes.front().op == silu_operator;
  };
  EXPECT_TRUE(fused("x", {"y"}));
  EXPECT_FALSE(fused("other", {"y"}));
  EXPECT_FALSE(fused("x", {"y", "gate"}));
}

TEST(Quantisation, APairBecomesATensorWithItsScale) {
  Graph graph = GraphMaker()
                    .input("x", {4})
                    .constant("scale", {})
                    .node("relu", "Relu", {"x"})
                    .node("codes", "QuantizeLinear", {"relu", "scale"})
                    .node("reals", "DequantizeLinear", {"codes", "scale"})
                    .node("y", "Tanh", {"reals"})
                    .typed({"y"});
  import_quantisation(graph);
  ASSERT_EQ(names_in(graph), (NodeNames{"relu", "y"}));
  const TensorType& between = graph.value(graph.nodes[1].inputs[0]).type;
  EXPECT_EQ(between.dtype, DType::uint8);
  EXPECT_EQ(between.scale(), 0.5);

  match_signedness(graph, {DType::int8});
  EXPECT_EQ(between.dtype, DType::int8);
  EXPECT_EQ(between.quantisation.value().zero_point, -128);
}

TEST(Links, ATensorThatIsReadTwiceHasNoSoleReader) {
  const Graph graph = GraphMaker()
                          .input("x", {1})
                          .node("a", "Relu", {"x"})
                          .node("y", "Mul", {"a", "a"})
                          .typed({"y"});
  const Links links(graph);
  EXPECT_EQ(links.sole_reader("x"), graph.nodes.data());
  EXPECT_EQ(links.sole_reader("a"), nullptr);
  EXPECT_EQ(links.producer("x"), nullptr);
}

TEST(Partition, EachSideRunsAllThatItCanBeforeItHandsOver) {
  Graph graph = GraphMaker()
                    .input("x", {1})
                    .node("a", "Relu", {"x"})
                    .node("host_a", "Tanh", {"a"})
                    .node("b", "Relu", {"x"})
                    .node("host_b", "Tanh", {"b"})
                    .node("y", "Add", {"host_a", "host_b"})
                    .typed({"y"});
  const auto stretches = partition(graph, [](const Node& node) { return node.op != "Tanh"; });
  EXPECT_EQ(names_in(graph), (NodeNames{"a", "b", "host_a", "host_b", "y"}));
  EXPECT_EQ(stretches.size(), 3);
}

TEST(PassiveNodes, AreThoseThatNoChainJoinsToComputation) {
  const Graph graph = with_convolution()
                          .node("near", "Transpose", {"conv"})
                          .node("further", "Transpose", {"near"})
                          .node("adrift", "Transpose", {"x"})
                          .typed({"further", "adrift"});
  const Accelerated all = [](const Node* node) { return node != nullptr; };
  EXPECT_EQ(passive_nodes(graph, all, {}), std::set{&graph.nodes.back()});
  EXPECT_TRUE(passive_nodes(graph, all, {"adrift"}).empty());
}

TEST(Passes, AreThoseThatTheTargetNames) {
  const Graph graph = with_convolution()
                          .node("y", "Transpose", {"conv"}, {{"perm", Shape{0, 2, 3, 1}}})
                          .read({"y"});
  const auto compiled = [&](const std::string& passes) {
    const Target target = Scratch().target("extends = 'x5'\npasses = " + passes);
    return compile_model(graph, target, {}, Weights::dropped).nodes;
  };
  EXPECT_EQ(compiled("['absorbed_transposes']")[1].reason, "absorbed by conv");
  EXPECT_EQ(compiled("['absorbed_transposes', 'wide_last_products']")[0].type, "int8>int32");
  EXPECT_EQ(compiled("[]")[1].reason, "");
  EXPECT_EQ(compiled("[]")[0].type, "int8");
}

}  // namespace
}  // namespace opsweep
