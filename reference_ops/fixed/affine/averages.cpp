#include <algorithm>
#include <numeric>

#include "core/ops/operands.h"
#include "core/ops/reduction.h"
#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/fixed/set_up_log.h"
#include "reference_ops/lanes.h"
#include "reference_ops/taps.h"

namespace opsweep::affine {
namespace {

/// Has a multiplier for each number of terms.
class Averager {
 public:
  Averager(const NodeView& node, const Arithmetic& arithmetic)
      : input_(node.input(0)), output_(node.output()), arithmetic_(arithmetic) {}

  int64_t operator()(int64_t sum, int64_t terms) {
    terms = std::max<int64_t>(terms, 1);
    if (input_.dtype == output_.dtype && input_.quantisation == output_.quantisation) {
      const int64_t codes = sum + terms * input_.quantisation->zero_point;
      return saturate(divide_rounded(codes, terms, arithmetic_.rounding), output_.dtype);
    }
    const double factor = input_.scale() / (output_.scale() * static_cast<double>(terms));
    const auto [entry, is_new] = requantisers_.try_emplace(terms, factor, output_, arithmetic_);
    if (is_new) {
      SetUpLog::note("terms", terms);
    }
    return entry->second(sum);
  }

 private:
  const TensorType& input_;
  const TensorType& output_;
  const Arithmetic& arithmetic_;
  std::map<int64_t, Requantiser> requantisers_;
};

void average_pool(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  Averager average(node, arithmetic);
  const std::vector<int64_t> input = offsets_of(node.data(0));
  const bool include_padding = flag_of(node, "count_include_pad");
  for_each_window(node, [&](int64_t index, int64_t plane, const std::vector<int64_t>& taps) {
    int64_t sum = 0;
    for (const int64_t tap : taps) {
      sum += tap < 0 ? 0 : input[plane + tap];
    }
    out[0].set_integer(index, average(sum, averaged_count(taps, include_padding)));
  });
}

void reduce(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  std::vector<size_t> axes(std::max<int64_t>(node.rank(0) - 2, 0));
  std::iota(axes.begin(), axes.end(), 2);
  const Lanes lanes =
      lanes_along(node.shape(0), node.node().op == "GlobalAveragePool" ? axes : reduced_axes(node));
  const TensorType& type = node.input(0);
  const std::vector<int64_t> input = offsets_of(node.data(0));
  Averager average(node, arithmetic);
  std::optional<Requantiser> total;
  if (node.node().op == "ReduceSum") {
    total.emplace(type.scale() / node.output().scale(), node.output(), arithmetic);
  }
  for (int64_t i = 0; i < out[0].size(); ++i) {
    int64_t sum = 0;
    for (const int64_t step : lanes.steps) {
      sum += input[lanes.starts[i] + step];
    }
    out[0].set_integer(i, total ? (*total)(sum) : average(sum, std::ssize(lanes.steps)));
  }
}

const bool registered = define_kernels({
    {"AveragePool", on_codes(average_pool)},
    {"GlobalAveragePool", on_codes(reduce)},
    {"ReduceMean", on_codes(reduce)},
    {"ReduceSum", on_codes(reduce)},
});

}  // namespace
}  // namespace opsweep::affine
