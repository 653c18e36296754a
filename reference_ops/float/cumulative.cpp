#include <algorithm>

#include "core/ops/reduction.h"
#include "reference_ops/float/exact_sum.h"
#include "reference_ops/float/likely_error.h"
#include "reference_ops/float/numbers.h"
#include "reference_ops/float/product_error.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/lanes.h"

namespace opsweep {
namespace {

/// Gives each term of a lane to a copy of `start`, and calls `visit(index, the copy so far)`.
template <class Number, class Running, class Visit>
void scan(const NodeView& node, const Running& start, const Visit& visit) {
  const Tensor& input = node.data(0);
  const bool exclusive = node.integer("exclusive") != 0;
  Lanes lanes = lanes_along(input.shape(), {cumulative_axis(node)});
  if (node.integer("reverse") != 0) {
    std::ranges::reverse(lanes.steps);
  }
  for (const int64_t first : lanes.starts) {
    Running running = start;
    for (const int64_t step : lanes.steps) {
      if (exclusive) {
        visit(first + step, running);
      }
      running.take(number_at<Number>(input, first + step));
      if (!exclusive) {
        visit(first + step, running);
      }
    }
  }
}

/// In binary64, or wrapping.
template <class Number, class Operation>
struct Plain {
  Number value;

  void take(Number term) { value = Operation()(value, term); }
};

/// Reads the long accumulator only once binary64 has had to round.
class RunningSum {
 public:
  void take(double term) {
    const double sum = empty_ ? term : plain_ + term;
    exact_ = exact_ && sum - plain_ == term && sum - term == plain_;
    plain_ = sum;
    empty_ = false;
    sum_.add(term);
  }

  double rounded_to_odd() const { return exact_ ? plain_ : sum_.rounded_to_odd(); }

 private:
  ExactSum sum_;
  double plain_ = 0;
  bool empty_ = true;
  bool exact_ = true;
};

template <class Operation, int identity>
void accumulate(const NodeView& node, Outputs out) {
  const auto store = [&](int64_t i, const auto& running) { set_number(out[0], i, running.value); };
  if (is_float(out[0].dtype())) {
    scan<double>(node, Plain<double, Operation>{identity}, store);
  } else {
    scan<uint64_t>(node, Plain<uint64_t, Operation>{identity}, store);
  }
}

void cumulative_sum(const NodeView& node, Outputs out) {
  if (!is_float(out[0].dtype()) || out[0].dtype() == DType::float64) {
    accumulate<std::plus<>, 0>(node, out);
    return;
  }
  scan<double>(node, RunningSum(),
               [&](int64_t i, const RunningSum& sum) { out[0].set_real(i, sum.rounded_to_odd()); });
}

std::vector<double> product_tolerance(const NodeView& node, const Tensor& expected) {
  std::vector<double> bounds(expected.size());
  scan<double>(node, ProductError(expected.dtype()), [&](int64_t i, const ProductError& error) {
    bounds[i] = error.bound(expected.real(i));
  });
  return bounds;
}

const bool registered = float_kernels().add({
    {"CumSum",
     {.run = cumulative_sum, .tolerance = sum_tolerance, .likely_error = likely_scan_error}},
    {"CumProd", {accumulate<std::multiplies<>, 1>, product_tolerance}},
});

}  // namespace
}  // namespace opsweep
