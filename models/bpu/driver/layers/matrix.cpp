#include "core/ops/matrix.h"

#include "models/bpu/driver/layers/matrix.h"
#include "models/bpu/driver/product_layer.h"

namespace opsweep::bpu {
namespace {

/// An operand with the axis that is summed over last and contiguous.
View terms_last(const NodeView& node, Job& job, size_t input, bool swap_last_axes) {
  AxisOrder order = sim::row_major(node.rank(input));
  if (swap_last_axes) {
    std::swap(order.end()[-1], order.end()[-2]);
  }
  return with_contiguous_rows(job, job.input(node, input, order).permuted(order));
}

void admit_gemm(const Admission& admission) {
  const NodeView& node = admission.node();
  const MatrixProduct product = matrix_product_of(node);
  admit_product(admission, product.k, product.n);
  admission.at_most("batch", product.m, capacity::batch);
  admission.feature_map_bytes();
  admission.require(node.rank(0) == 2, "a matrix as A");
  admission.require(node.real("alpha") != 0, "a non-zero alpha");
}

void lower_gemm(const NodeView& node, Job& job) {
  const MatrixProduct p = matrix_product_of(node);
  const SumUnits units(node, p.n);
  const auto strides = broadcast_strides(node.has_input(2) ? node.shape(2) : Shape{}, {p.m, p.n});
  // A C that differs from row to row cannot be a bias, so the sums start from it.
  const std::vector<ChannelParameters> channels =
      strides[0] == 0 ? units.parameters(strides[1]) : units.scales();
  std::vector<int64_t> initial;
  for (int64_t i = 0; i < p.m * p.n && strides[0] != 0; ++i) {
    initial.push_back(units.bias(i / p.n * strides[0] + i % p.n * strides[1], i % p.n));
  }
  const View a = terms_last(node, job, 0, p.transposed_a);
  const View b = terms_last(node, job, 1, !p.transposed_b);
  const View parameters = job.table(channels);
  Convolution conv =
      as_convolution(a.with_rank(3), b.with_rank(3), parameters, job.output(node).with_rank(3));
  if (!initial.empty()) {
    conv.initial = job.table(initial).split(0, p.m).with_axis(1).with_rank(5);
  }
  convolve(job, conv);
}

void admit_matmul(const Admission& admission) {
  const NodeView& node = admission.node();
  // By a constant it is a convolution, which takes 16 bits.
  if (admission.config().admits_more && node.is_constant(1)) {
    admission.codes();
  } else {
    admission.codes({DType::int8}, {DType::int8});
  }
  admission.feature_map_bytes();
  admission.require(node.rank(0) == node.rank(1) && node.rank(0) >= 2, "matrices of equal rank");
  const MatrixProduct p = matrix_product_of(node);
  admission.at_most("matrix dimension", std::max({p.m, p.k, p.n}), capacity::channels);
  // The batch loops can hold A still altogether, or B for their innermost levels.
  admission.require(p.batch_a == p.batch || element_count(p.batch_a) == 1,
                    "A broadcast along all batch axes or none");
  bool b_is_held = false;
  for (size_t axis = 0; axis < p.batch.size(); ++axis) {
    admission.at_most("batch", p.batch[axis], capacity::batch);
    admission.require(!b_is_held || p.batch_b[axis] == 1, "B broadcast along its inner batch axes");
    b_is_held = b_is_held || p.batch_b[axis] != p.batch[axis];
  }
}

void lower_matmul(const NodeView& node, Job& job) {
  const MatrixProduct p = matrix_product_of(node);
  const Shape batch = padded_to_rank(p.batch, std::max<size_t>(p.batch.size(), 1));
  const auto batched = [&](const View& view) {
    Shape shape = batch;
    shape.insert(shape.end(), view.shape.end() - 2, view.shape.end());
    return view.broadcast_to(shape);
  };
  const View a = batched(terms_last(node, job, 0, false));
  const View b = batched(terms_last(node, job, 1, true));
  const View output = batched(job.output(node, 0, sim::row_major(node.rank(0))));
  const View parameters = job.table(SumUnits(node, p.n).scales());
  const Shape outer(batch.begin(), batch.end() - 1);
  std::vector<int64_t> index(outer.size());
  const auto at_index = [&](View view) {
    for (const int64_t i : index) {
      view = view.without_axis(0, i);
    }
    return view;
  };
  for (int64_t i = 0; i < element_count(outer); ++i, advance(index, outer)) {
    convolve(job, as_convolution(at_index(a), at_index(b), parameters, at_index(output)));
  }
}

const bool registered = lowerings().add({
    {"Gemm", {admit_gemm, lower_gemm}},
    {"MatMul", {admit_matmul, lower_matmul}},
});

}  // namespace

Convolution as_convolution(const View& a, const View& b, const View& parameters,
                           const View& output) {
  const auto as_line = [](const View& view) { return view.permuted({1, 0, 2}).with_rank(5); };
  Convolution conv{.input = as_line(a),
                   .weights = b.with_axis(2).with_axis(2),
                   .parameters = parameters.with_axis(0, a.shape[0]),
                   .output = as_line(output),
                   .columns = {.input = a.shape[1], .output = a.shape[1]}};
  conv.command.result_width = output.width;
  return conv;
}

}  // namespace opsweep::bpu
