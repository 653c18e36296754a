#include "conformance/verdicts/propagation/ranking.h"

#include <algorithm>

#include "core/ops/operands.h"
#include "reference_ops/lanes.h"

namespace opsweep {
namespace {

/// An unsorted TopK's lane is compared in the order of its values.
bool lane_is_within(std::vector<double> given, std::vector<std::pair<double, double>> bounded,
                    bool any_order) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  if (std::ranges::all_of(bounded, [](auto& each) { return std::isinf(each.second); })) {
    return true;
  }
  if (std::ranges::any_of(given, is_nan) ||
      std::ranges::any_of(bounded, is_nan, &std::pair<double, double>::first)) {
    return false;
  }
  if (any_order) {
    std::ranges::sort(given);
    std::ranges::sort(bounded);
  }
  return std::ranges::equal(given, bounded, [](double value, auto& each) {
    return value == each.first || std::abs(value - each.first) <= each.second;
  });
}

}  // namespace

bool is_ranking(const Step& step) {
  return step.op() == "TopK" || step.op() == "ArgMax" || step.op() == "ArgMin";
}

Objection within_inherited_bounds(const Step& step, std::vector<double> bounds, Objection exact) {
  const NodeView& node = step.node;
  if (!exact || bounds.empty() || !is_ranking(step)) {
    return exact;
  }
  const Tensor& expected = step.expected();
  const bool any_order = node.has("sorted") && !flag_of(node, "sorted");
  const Lanes lanes = lanes_along(
      expected.shape(), step.op() == "TopK" ? std::vector{node.axis()} : std::vector<size_t>());
  // Where the choice of one index is in doubt, sorting the indices pairs them with nothing.
  const bool sorts_indices = any_order && step.output == 1;
  return [=](const Tensor& actual) {
    Tensor excused = Tensor::of_bytes(actual.type(), actual.chars());
    for (const int64_t start : lanes.starts) {
      std::vector<double> given;
      std::vector<std::pair<double, double>> bounded;
      bool in_doubt = false;
      for (const int64_t offset : lanes.steps) {
        given.push_back(actual.real(start + offset));
        bounded.emplace_back(expected.real(start + offset), bounds[start + offset]);
        in_doubt = in_doubt || bounds[start + offset] > 0;
      }
      if (sorts_indices ? in_doubt : lane_is_within(given, bounded, any_order)) {
        for (const int64_t offset : lanes.steps) {
          excused.copy_element(start + offset, expected, start + offset);
        }
      }
    }
    return exact(excused);
  };
}

}  // namespace opsweep
