#include "conformance/verdicts/graphs/graph_weakness.h"

#include <algorithm>
#include <set>

#include "conformance/verdicts/self_check.h"

namespace opsweep {
namespace {

/// The values that depend on more than constants and sizes.
std::set<std::string> varying_values(const Graph& graph) {
  std::set<std::string> varying(graph.inputs.begin(), graph.inputs.end());
  for (const Node& node : graph.nodes) {
    const Operator& op = find_operator(node.op);
    const bool reads_one = std::ranges::any_of(
        node.reads(), [&](const std::string& name) { return varying.contains(name); });
    if (op.random || (reads_one && !op.reads_only_shapes)) {
      varying.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return varying;
}

bool is_noticed_somewhere(const ComparisonResult& compared, Spoiling spoiling) {
  for (size_t i = 0; i < compared.expected.size(); ++i) {
    if (std::ranges::count(spoilings_of(compared.expected[i].type()), spoiling) > 0 &&
        std::ranges::count(compared.blind_spots, BlindSpot{i, spoiling}) == 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<BlindSpot> find_graph_weakness(const Case& test, const ComparisonResult& compared) {
  const std::set<std::string> varying = varying_values(test.graph);
  const auto is_excused = [&](const BlindSpot& spot) {
    if (spot.output >= compared.expected.size()) {
      return false;  // a huge case keeps no expected values
    }
    const Tensor& expected = compared.expected[spot.output];
    return !changes(expected, spot.spoiling) &&
           (!varying.contains(test.graph.outputs[spot.output]) ||
            (expected.size() <= few_results && is_noticed_somewhere(compared, spot.spoiling)));
  };
  const auto found = std::ranges::find_if_not(compared.blind_spots, is_excused);
  return found == compared.blind_spots.end() ? std::nullopt : std::optional(*found);
}

}  // namespace opsweep
