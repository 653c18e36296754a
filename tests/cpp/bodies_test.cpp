#include <gtest/gtest.h>

#include "conformance/verdicts/envelope.h"
#include "core/links.h"
#include "graphs.h"

namespace opsweep {
namespace {

Subgraph as_body(Graph graph) { return {std::make_shared<const Graph>(std::move(graph))}; }

Node branching(const Graph& body) {
  return {
      "if", "If", {"c"}, {"y"}, {{"then_branch", as_body(body)}, {"else_branch", as_body(body)}}};
}

TEST(Captures, CountAsReadsAtAnyDepth) {
  const Graph inner = GraphMaker().node("own", "Add", {"x", "x"}).read({"own"});
  Graph middle = GraphMaker().read({"y"});
  middle.nodes.push_back(branching(inner));
  Graph graph = GraphMaker().input("x", {1}).input("c", {}).read({"y"});
  graph.nodes.push_back(branching(middle));

  EXPECT_EQ(Links(graph).sole_reader("x"), graph.nodes.data());
  EXPECT_EQ(graph.consumers("x").size(), 1);
  EXPECT_TRUE(Links(graph).readers("own").empty());
}

TEST(Captures, ARenamedOneIsNotHiddenByTheBodysOwnValue) {
  Node node = branching(
      GraphMaker().node("new", "Neg", {"old"}).node("z", "Sub", {"new", "old"}).read({"z", "old"}));
  rename_captures(node, {{"old", "new"}, {"z", "other"}});

  const Graph& body = *node.bodies().at(0);
  EXPECT_EQ(node.captures(), std::vector<std::string>{"new"});
  EXPECT_EQ(body.nodes[1].inputs, (std::vector<std::string>{"new'", "new"}));
  EXPECT_EQ(body.outputs, (std::vector<std::string>{"z", "new"}));
}

TEST(Bodies, TheirOperatorsBoundsReachTheOutputs) {
  const auto envelope_of = [](Graph graph) {
    infer_and_fold(graph);
    return envelopes_of({"", graph, 0, {}, {GraphMaker::ramp({3, 2})}}).at(0);
  };
  const Graph body = GraphMaker().input("row", {2}).node("each", "Sigmoid", {"row"}).read({"each"});
  const Envelope scanned =
      envelope_of(GraphMaker()
                      .input("x", {3, 2})
                      .node("y", "Scan", {"x"}, {{"body", as_body(body)}, {"num_scan_inputs", 1}})
                      .read({"y"}));
  const Envelope plain =
      envelope_of(GraphMaker().input("x", {3, 2}).node("y", "Sigmoid", {"x"}).read({"y"}));

  EXPECT_EQ(scanned.expected.reals(), plain.expected.reals());
  ASSERT_EQ(scanned.bounds.size(), 6);
  for (size_t i = 0; i < 6; ++i) {
    EXPECT_NEAR(scanned.bounds[i], plain.bounds[i], 0x1p-24);
  }
}

}  // namespace
}  // namespace opsweep
