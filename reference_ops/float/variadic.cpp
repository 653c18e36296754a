#include "reference_ops/float/numbers.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// Sets each element of the output to `fold` of the inputs' elements at its position.
template <class Number, class Fold>
void fold_inputs(const NodeView& node, const Fold& fold, Tensor& output) {
  std::vector<const Tensor*> inputs;
  std::vector<StridedWalk> walks;
  for (size_t i = 0; i < node.input_count(); ++i) {
    inputs.push_back(&node.data(i));
    walks.push_back(broadcast_walk(node.shape(i), output.shape()));
  }
  std::vector<Number> values(inputs.size());
  for (int64_t index = 0; index < output.size(); ++index) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      values[i] = number_at<Number>(*inputs[i], walks[i].next());
    }
    set_number(output, index, fold(values));
  }
}

template <bool averages>
void sum(const NodeView& node, const Summation& summation, Outputs out) {
  const auto fold = [&](const std::vector<double>& terms) {
    return summation.sum(terms, averages ? std::ssize(terms) : 1);
  };
  fold_inputs<double>(node, fold, out[0]);
}

template <bool largest>
void extreme_of_inputs(const NodeView& node, Outputs out) {
  with_number_type(out[0].dtype(), [&]<class Number>(Number) {
    const auto fold = [](const std::vector<Number>& values) {
      Number best = values[0];
      for (const Number value : values) {
        best = largest ? maximum(best, value) : minimum(best, value);
      }
      return best;
    };
    fold_inputs<Number>(node, fold, out[0]);
  });
}

/// Two terms have only one order.
std::vector<double> variadic_sum_tolerance(const NodeView& node, const Tensor& expected) {
  return node.input_count() <= 2 ? std::vector<double>(expected.size())
                                 : sum_tolerance(node, expected);
}

void where(const NodeView& node, Outputs out) {
  const Tensor& conditions = node.data(0);
  const Tensor& x = node.data(1);
  const Tensor& y = node.data(2);
  StridedWalk at_condition = broadcast_walk(conditions.shape(), out[0].shape());
  StridedWalk at_x = broadcast_walk(x.shape(), out[0].shape());
  StridedWalk at_y = broadcast_walk(y.shape(), out[0].shape());
  for (int64_t i = 0; i < out[0].size(); ++i) {
    const bool holds = conditions.integer(at_condition.next()) != 0;
    const int64_t if_so = at_x.next();
    const int64_t if_not = at_y.next();
    out[0].copy_element(i, holds ? x : y, holds ? if_so : if_not);
  }
}

const bool variadic_sums_in_order =
    summing_kernels().add({{"Sum", sum<false>}, {"Mean", sum<true>}});

const bool registered = float_kernels().add({
    {"Sum", correctly_summed(sum<false>, variadic_sum_tolerance)},
    {"Mean", correctly_summed(sum<true>, mean_tolerance, likely_mean_error)},
    {"Max", {extreme_of_inputs<true>, exact_but_for_nan}},
    {"Min", {extreme_of_inputs<false>, exact_but_for_nan}},
    {"Where", {where}},
});

}  // namespace
}  // namespace opsweep
