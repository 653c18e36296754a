// A NaN ranks above every number for TopK, and wins both ArgMax and ArgMin, as in NumPy. The
// standard is silent on that, so a device may rank a lane with a NaN as it likes.

#include <algorithm>
#include <numeric>

#include "core/ops/operands.h"
#include "core/ops/reduction.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/float/numbers.h"
#include "reference_ops/lanes.h"

namespace opsweep {
namespace {

template <bool largest>
void arg_extreme(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const Lanes lanes = lanes_along(input.shape(), {node.axis()});
  const bool last = flag_of(node, "select_last_index");
  with_number_type(input.dtype(), [&]<class Number>(Number) {
    const auto beats = [](Number a, Number b) {
      return !std::isnan(b) && (std::isnan(a) || (largest ? a > b : a < b));
    };
    for (int64_t i = 0; i < out[0].size(); ++i) {
      auto best = number_at<Number>(input, lanes.starts[i]);
      for (int64_t j = 1; j < std::ssize(lanes.steps); ++j) {
        const auto value = number_at<Number>(input, lanes.starts[i] + lanes.steps[j]);
        if (last ? !beats(best, value) : beats(value, best)) {
          best = value;
          out[0].set_integer(i, j);
        }
      }
    }
  });
}

void top_k(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const int64_t k = top_k_count(node);
  const bool largest = node.opset() < 11 || flag_of(node, "largest");
  Shape shape = input.shape();
  const Lanes from = lanes_along(shape, {node.axis()});
  shape[node.axis()] = k;
  const Lanes to = lanes_along(shape, {node.axis()});
  with_number_type(input.dtype(), [&]<class Number>(Number) {
    std::vector<Number> values(from.steps.size());
    std::vector<int64_t> order(values.size());
    const auto above = [&](int64_t a, int64_t b) {
      return !std::isnan(values[b]) && (std::isnan(values[a]) || values[a] > values[b]);
    };
    const auto before = [&](int64_t a, int64_t b) {
      return above(a, b) ? largest : above(b, a) ? !largest : a < b;
    };
    for (size_t lane = 0; lane < from.starts.size(); ++lane) {
      for (size_t j = 0; j < values.size(); ++j) {
        values[j] = number_at<Number>(input, from.starts[lane] + from.steps[j]);
      }
      std::iota(order.begin(), order.end(), 0);
      std::partial_sort(order.begin(), order.begin() + k, order.end(), before);
      for (int64_t j = 0; j < k; ++j) {
        const int64_t at = to.starts[lane] + to.steps[j];
        if (node.has_output(0)) {
          out[0].copy_element(at, input, from.starts[lane] + from.steps[order[j]]);
        }
        if (node.has_output(1)) {
          out[1].set_integer(at, order[j]);
        }
      }
    }
  });
}

std::vector<bool> lanes_with_nan(const NodeView& node) {
  const Tensor& input = node.data(0);
  const Lanes lanes = lanes_along(input.shape(), {node.axis()});
  std::vector<bool> found;
  for (const int64_t start : lanes.starts) {
    found.push_back(std::ranges::any_of(
        lanes.steps, [&](int64_t step) { return std::isnan(input.real(start + step)); }));
  }
  return found;
}

/// Compares lane by lane, leaving out those with a NaN, and in any order where TopK is unsorted.
Objection ranking_objection(const NodeView& node, size_t output) {
  const bool any_order = node.has("sorted") && !flag_of(node, "sorted");
  std::vector<bool> open = lanes_with_nan(node);
  if (!any_order && std::ranges::count(open, true) == 0) {
    return {};
  }
  const Tensor expected = node.graph().value(node.node().outputs[output]).data.value();
  const bool kept_axis = expected.shape().size() == node.shape(0).size();
  Lanes lanes =
      lanes_along(expected.shape(), kept_axis ? std::vector{node.axis()} : std::vector<size_t>());
  return [=](const Tensor& actual) {
    std::optional<std::string> objection;
    with_number_type(expected.dtype(), [&]<class Number>(Number) {
      const auto lane_of = [&](const Tensor& tensor, int64_t start) {
        std::vector<Number> values;
        for (const int64_t step : lanes.steps) {
          values.push_back(number_at<Number>(tensor, start + step));
        }
        if (any_order) {
          std::ranges::sort(
              values, [](Number a, Number b) { return std::isnan(b) ? !std::isnan(a) : a < b; });
        }
        return values;
      };
      for (size_t lane = 0; lane < open.size() && !objection; ++lane) {
        const std::vector<Number> right = lane_of(expected, lanes.starts[lane]);
        const std::vector<Number> given = lane_of(actual, lanes.starts[lane]);
        const auto [wanted, found] = std::ranges::mismatch(right, given);
        if (!open[lane] && wanted != right.end()) {
          objection = fmt::format("the lane at [{}] has {} for {}",
                                  fmt::join(unravel(lanes.starts[lane], actual.shape()), ", "),
                                  *found, *wanted);
        }
      }
    });
    return objection;
  };
}

const bool registered = float_kernels().add({
    {"ArgMax", {.run = arg_extreme<true>, .objection = ranking_objection}},
    {"ArgMin", {.run = arg_extreme<false>, .objection = ranking_objection}},
    {"TopK", {.run = top_k, .objection = ranking_objection}},
});

}  // namespace
}  // namespace opsweep
