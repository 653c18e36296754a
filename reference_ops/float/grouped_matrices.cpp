#include "core/ops/operands.h"
#include "reference_ops/float/likely_error.h"
#include "reference_ops/float/products.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// The selections that name each group, in order.
std::vector<std::vector<int64_t>> selections_by_group(const NodeView& node) {
  const Tensor& indices = node.data(2);
  const int64_t groups = node.shape(1)[0];
  std::vector<std::vector<int64_t>> selections(groups);
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int64_t group = indices.integer(i);
    node.require(0 <= group && group < groups, "index {} is outside the {} groups", group, groups);
    selections[group].push_back(i);
  }
  return selections;
}

/// One group's columns, each with its bias as a last term if the node has one.
std::vector<double> group_columns(const NodeView& node, int64_t group, int64_t width) {
  const Tensor& weights = node.data(1);
  const int64_t terms = node.shape(0)[1];
  const int64_t columns = node.output().shape[2];
  const bool transposed = flag_of(node, "transB");
  std::vector<double> values(columns * width);
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t term = 0; term < terms; ++term) {
      const int64_t offset = transposed ? column * terms + term : term * columns + column;
      values[column * width + term] = weights.real(group * terms * columns + offset);
    }
    if (width > terms) {
      values[column * width + terms] = node.data(3).real(group * columns + column);
    }
  }
  return values;
}

void grouped_matmul(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  const int64_t terms = input.shape()[1];
  const int64_t width = terms + (node.has_input(3) ? 1 : 0);
  const int64_t columns = out[0].shape()[2];
  const std::vector<std::vector<int64_t>> selections = selections_by_group(node);
  for (int64_t group = 0; group < std::ssize(selections); ++group) {
    const std::vector<int64_t>& own = selections[group];
    if (own.empty()) {
      continue;
    }
    std::vector<double> rows(own.size() * width, 1);
    for (int64_t i = 0; i < std::ssize(own) * terms; ++i) {
      const int64_t token = own[i / terms] / out[0].shape()[1];
      rows[i / terms * width + i % terms] = input.real(token * terms + i % terms);
    }
    const std::vector<double> weights = group_columns(node, group, width);
    const std::vector<double> sums = rounded_products(
        input.dtype(), {rows.data(), std::ssize(own), width}, {weights.data(), columns, width});
    for (size_t i = 0; i < own.size(); ++i) {
      write_reals(std::span(sums).subspan(i * columns, columns), out[0], own[i] * columns);
    }
  }
}

const bool registered = float_kernels().add(
    {{"GroupedMatMul",
      {.run = grouped_matmul, .tolerance = sum_tolerance, .likely_error = likely_sum_error}}});

}  // namespace
}  // namespace opsweep
